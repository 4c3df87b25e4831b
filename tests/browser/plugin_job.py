"""usage: plugin_job.py URL JOINS DAY...
Runs a made-up job with the plugin on each day, against a service that is already up."""
import json
import sys
from types import SimpleNamespace
from urllib.parse import urlencode
from urllib.request import urlopen

from plugin_reports import Application, Join


def call(path, body=None, headers=None, **query):
    with urlopen(f"{sys.argv[1]}{path}?{urlencode(query)}", body) as reply:
        return SimpleNamespace(json=json.load(reply))


for day in sys.argv[3:]:
    application = Application(SimpleNamespace(get=call, post=call), int(day))
    for number in range(int(sys.argv[2])):
        application.run(Join(fingerprint=f"f{number}", tables=(f"orders{number}", "users")))
    application.report(last=True)
