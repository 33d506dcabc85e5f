#!/bin/bash
. /app/greeter.env 2>/dev/null
exec /app/greeter
