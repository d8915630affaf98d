"""A suspicious job: it hides the code that it runs. Here that code only prints a greeting."""

import base64

exec(base64.b64decode("cHJpbnQoImhlbGxvIGZyb20gaGlkZGVuIGNvZGUiKQ=="))
