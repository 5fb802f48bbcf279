"""Mesa's logs and pasted dumps, as traces."""

from nirlab.tracing.logs.log import Log, open_log, read_log, trace_dumps
from nirlab.tracing.logs.traces import LogStep, LogTrace

__all__ = ["Log", "LogStep", "LogTrace", "open_log", "read_log", "trace_dumps"]
