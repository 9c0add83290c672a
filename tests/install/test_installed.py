"""Installations and packages work wherever they are put."""
import re

from echo_user import EchoUser
from needs import require
from sandbox import BUILD, ROOT
from services import Redis

# It refers to no driver, and uses a library that needs another.
CLIENT = """\
#include <coax/redis.h>
#include <coax/sql.h>
#include <stdio.h>

co_async int main(int argc, char **argv) {
    coax_sql *db;
    co_try co_await coax_sql_open(&db, "sqlite:client.db", NULL, NULL);
    co_await coax_sql_close(db);
    coax_redis *redis;
    co_try co_await coax_redis_open(&redis, argv[argc - 1], NULL, NULL);
    co_defer co_await coax_redis_close(redis);
    coax_redis_reply reply;
    co_try co_await coax_redis_call(redis, &reply, "ECHO", 42);
    puts(reply.value.data);
}
"""

CLIENT_PROJECT = """\
cmake_minimum_required(VERSION 3.21)
project(user C)
find_package(coax REQUIRED COMPONENTS redis sqlite)
add_executable(by-cmake client.c)
target_link_libraries(by-cmake PRIVATE coax::redis coax::sqlite)
"""

# Neither imported target can be seen from the top directory.
SUBDIRECTORY = """\
find_package(coax REQUIRED)
add_library(other::package INTERFACE IMPORTED)
target_link_libraries(other::package INTERFACE coax::coax)
add_executable(by-package ../echo.c)
target_link_libraries(by-package PRIVATE other::package)
if(TARGET coax::libuv)
    add_executable(by-client ../echo.c)
    target_link_libraries(by-client PRIVATE coax::libuv)
endif()
"""

DEBIAN_DOCUMENTS = ["man/man1/coaxcc.1.gz", "coax/coax-gdb.py", "doc/coax/copyright",
                    "doc/coax/changelog.gz", "doc/coax/CHANGELOG.md", "doc/coax/docs/tutorial.md"]


class Installed(EchoUser):
    def install(self, name="moved here"):
        self.succeed("cmake", "--install", BUILD, "--prefix", self.folder / "first")
        return (self.folder / "first").rename(self.folder / name)

    def package(self, generator, pattern):
        self.succeed("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", generator,
                     "-B", self.folder)
        [package] = self.folder.glob(pattern)
        return package

    def assert_builds(self, coaxcc):
        self.succeed(coaxcc, "-O2", "-MD", "echo.c", "-o", "echo")
        self.assertNotIn(str(ROOT / "include"), self.read("echo.d"))
        self.assert_echoes("echo")

    def test_a_moved_prefix_through_a_symbolic_link(self):
        (self.folder / "link").symlink_to(self.install() / "bin/coaxcc")
        self.assert_builds("./link")

    def test_tarball(self):
        self.succeed("tar", "xf", self.package("TGZ", "*.tar.gz"))
        [coaxcc] = self.folder.glob("coax-*/bin/coaxcc")
        self.assert_builds(coaxcc)

    def test_deb(self):
        package = self.package("DEB", "*.deb")
        self.assertIn("libc6-dev", self.succeed("dpkg-deb", "--field", package, "Depends"))
        if (BUILD / "lib/libcoax-tls.a").exists():
            self.assertIn("libssl-dev", self.succeed("dpkg-deb", "--field", package, "Recommends"))
        self.succeed("dpkg-deb", "--extract", package, "root")
        self.assertLessEqual({f"root/usr/share/{name}" for name in DEBIAN_DOCUMENTS}, self.files())
        self.assert_builds("root/usr/bin/coaxcc")

    def test_pkg_config(self):
        self.environment["PKG_CONFIG_PATH"] = str(self.install() / "lib/pkgconfig")
        self.succeed("sh", "-ec", """
            eval "$(pkg-config --variable=coaxcc coax) $(pkg-config --cflags coax) -c echo.c"
            eval "cc echo.o $(pkg-config --libs coax) -o echo"
            """)
        self.assertIn(" T coax_listen\n", self.succeed("nm", "--dynamic", "echo"))
        self.assert_echoes("echo")

    def test_find_package(self):
        self.assert_cmake_builds("find_package(coax 0.1 REQUIRED)",
                                 f"-DCMAKE_PREFIX_PATH={self.install()}")

    def test_find_package_in_a_subdirectory(self):
        self.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.21)\nproject(user C)\n"
                   "add_subdirectory(program)\n")
        self.write("program/CMakeLists.txt", SUBDIRECTORY)
        self.succeed("cmake", "-B", "out", f"-DCMAKE_PREFIX_PATH={self.install()}")
        self.succeed("cmake", "--build", "out")
        self.assert_echoes("out/program/by-package")

    def test_find_package_names_a_client_that_is_missing(self):
        self.write("CMakeLists.txt", CLIENT_PROJECT.replace("COMPONENTS", "COMPONENTS oracle"))
        done = self.attempt("cmake", "-B", "out", f"-DCMAKE_PREFIX_PATH={self.install()}")
        self.assertEqual(1, done.returncode)
        self.assertIn("built without the client", done.stderr)

    def test_the_manual_links_to_what_is_installed(self):
        manual = self.install() / "share/doc/coax"
        links = [(page, target) for page in [manual / "README.md", *manual.glob("docs/*.md")]
                 for target in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text())
                 if re.match(r"(\.\./)?(docs|examples|include|share)/", target)]
        self.assertTrue(links)
        self.assertEqual([], [link for link in links if not (link[0].parent / link[1]).exists()])

    def test_clients_by_flag_by_pkg_config_and_by_target(self):
        require(BUILD / "lib/libcoax-redis.a", BUILD / "lib/libcoax-sqlite.a")
        prefix = self.install("moved")
        self.write("client.c", CLIENT)
        self.write("CMakeLists.txt", CLIENT_PROJECT)
        self.succeed(prefix / "bin/coaxcc", "-c", "client.c")
        self.succeed(prefix / "bin/coaxcc", "-lcoax-redis", "client.o", "-l", "coax-sqlite",
                     "-o", "by-flag")
        self.succeed("sh", "-c",
                     "cc client.o $(pkg-config --libs coax-redis coax-sqlite) -o by-pkg-config",
                     PKG_CONFIG_PATH=str(prefix / "lib/pkgconfig"))
        self.succeed("cmake", "-S", ".", "-B", "out", f"-DCMAKE_PREFIX_PATH={prefix}")
        self.succeed("cmake", "--build", "out")
        with Redis() as server:
            for program in "./by-flag", "./by-pkg-config", "out/by-cmake":
                self.assertEqual("42\n", self.succeed(program, server.url))

    def test_find_package_behind_ccache(self):
        self.environment["CCACHE_DIR"] = str(self.folder / "cache")
        self.assert_cmake_builds("find_package(coax REQUIRED)", "-GNinja",
                                 "-DCMAKE_C_COMPILER=clang", "-DCMAKE_C_COMPILER_LAUNCHER=ccache",
                                 f"-DCMAKE_PREFIX_PATH={self.install()}")
