/* Gives each event a line of its own again, after `jq .`, `jq -s` or `curl -d` has been at the log. */
#pragma once

#include "base/source.h"

Source *reflow_events(Source *source); /* borrows `source` */
