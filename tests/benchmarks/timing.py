import time


def seconds(work):
    """The processor time of one call."""
    start = time.process_time()
    work()
    return time.process_time() - start
