"""What a client holds after long use."""

from support.processes import wait_for

from conformance.fixture import ConformanceTest


class FootprintTest(ConformanceTest):
    def test_memory_and_threads_are_flat_over_a_million_calls(self):
        """It moves each second too. A leak of 50 bytes a call would fail."""
        cache = self.client(self.replica(max_connection_age="1s"))
        cache.churn(count=200_000)
        memory, threads = cache.status("VmHWM"), cache.status("Threads")
        cache.churn(count=800_000)
        self.assertLess(cache.status("VmHWM") - memory, 36 << 10)
        wait_for("idle threads to end", lambda: cache.status("Threads") <= threads + 4)
