glovebox_folder(
  SOURCES connection.cpp cursor.cpp database.cpp file_store.cpp inserts.cpp migrations.cpp roles.cpp snapshot.cpp
          stalls.cpp table.cpp url.cpp value.cpp workspace_store.cpp
  USES core
  PRIVATE PkgConfig::pqxx PkgConfig::pq)

file(GLOB steps CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/migrations/[0-9]*.sql)
glovebox_embed(glovebox_store migrations ${steps})
file(GLOB grants CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/migrations/grants/*.sql)
glovebox_embed(glovebox_store grants ${grants})
