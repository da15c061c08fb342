"""Limits on size. Each is far above real use, so input beyond one is damaged or misread."""

MAX_SIDE = 4096  # pixels; the largest event sensors are 1280 wide
MAX_TIME_US = 2**53  # the year 2255 as Unix time, and the last whole number a float64 holds
MAX_DURATION_US = 30 * 24 * 3600 * 10**6
MAX_EVENTS = 10**9  # in one `Events` (13 GB), which also keeps int32 counts from overflowing
MAX_FILE_BYTES = 2**33  # to read whole; a stream has no limit
MAX_FRAME_BYTES = 2**32  # in one array of frames
MAX_EMPTY_WINDOWS = 10**6  # in a row, in a stream of frames
MAX_WINDOWS_PER_EVENT = 100  # on average, once a chunk of a stream makes more than those
MAX_HEADER_BYTES = 2**22
