glovebox_folder(
  SOURCES addresses.cpp channel.cpp dial.cpp forward.cpp grant.cpp http.cpp logbook.cpp proxy.cpp session.cpp tls.cpp
  USES core
  PRIVATE Boost::headers OpenSSL::SSL)
