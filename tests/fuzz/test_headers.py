"""Real headers pass through the front end. headers.py tries all that are installed."""
from headers import check
from needs import report_missing, require
from sandbox import COAXCC, Sandbox

GROUPS = {
    "standard C": """assert.h complex.h ctype.h errno.h fenv.h float.h inttypes.h iso646.h limits.h
        locale.h math.h setjmp.h signal.h stdalign.h stdarg.h stdatomic.h stdbool.h stddef.h
        stdint.h stdio.h stdlib.h stdnoreturn.h string.h tgmath.h threads.h time.h uchar.h wchar.h
        wctype.h""",
    "glibc": """aio.h argp.h arpa/inet.h dirent.h dlfcn.h elf.h fcntl.h glob.h link.h netdb.h
        netinet/tcp.h obstack.h poll.h pthread.h regex.h resolv.h sched.h spawn.h sys/epoll.h
        sys/mman.h sys/queue.h sys/socket.h sys/stat.h sys/wait.h termios.h ucontext.h unistd.h""",
    "intrinsics": "cpuid.h immintrin.h x86intrin.h unwind.h",
    "OpenSSL": "openssl/ssl.h openssl/evp.h openssl/x509v3.h openssl/err.h",
    "libuv": "uv.h",
    "liburing": "liburing.h",
}


class Headers(Sandbox):
    def assert_accepts_all(self, compiler):
        require(compiler)
        for name, headers in GROUPS.items():
            with self.subTest(name):
                outcome, messages = check(COAXCC, compiler, headers.split())
                if outcome == "not C on its own":
                    report_missing(f"{name}: {messages}")
                self.assertEqual("accepted", outcome, messages)

    def test_gcc(self):
        self.assert_accepts_all("gcc")

    def test_clang(self):
        self.assert_accepts_all("clang")

    def test_clang_19(self):
        self.assert_accepts_all("clang-19")
