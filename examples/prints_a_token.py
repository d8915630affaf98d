"""A careless job: it prints a credential, made up here, which comes back redacted."""

import random
import string

made_up = "ghp" + "_" + "".join(random.choices(string.ascii_letters + string.digits, k=36))
print("logged in with", made_up)
