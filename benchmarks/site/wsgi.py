"""The site an hour from now: a scan is overdue, and no worker has run to make it."""

from datetime import timedelta

import time_machine
from django.core.wsgi import get_wsgi_application

application = get_wsgi_application()
time_machine.travel(timedelta(hours=1)).start()
