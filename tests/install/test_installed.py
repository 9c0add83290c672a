"""Installations and packages work wherever they are put."""
from echo_user import EchoUser
from sandbox import BUILD, ROOT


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
        self.succeed("dpkg-deb", "--extract", package, "root")
        self.assert_builds("root/usr/bin/coaxcc")

    def test_pkg_config(self):
        self.environment["PKG_CONFIG_PATH"] = str(self.install("moved") / "lib/pkgconfig")
        self.succeed("sh", "-ec", """
            $(pkg-config --variable=coaxcc coax) $(pkg-config --cflags coax) -c echo.c
            cc echo.o $(pkg-config --libs coax) -o echo""")
        self.assert_echoes("echo")

    def test_find_package(self):
        self.assert_cmake_builds("find_package(coax 0.1 REQUIRED)",
                                 f"-DCMAKE_PREFIX_PATH={self.install()}")

    def test_find_package_behind_ccache(self):
        self.environment["CCACHE_DIR"] = str(self.folder / "cache")
        self.assert_cmake_builds("find_package(coax REQUIRED)", "-GNinja",
                                 "-DCMAKE_C_COMPILER=clang", "-DCMAKE_C_COMPILER_LAUNCHER=ccache",
                                 f"-DCMAKE_PREFIX_PATH={self.install()}")
