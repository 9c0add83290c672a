"""coax builds as part of another project, and for another system."""
import shutil

from echo_user import EchoUser
from sandbox import ROOT


class FromSource(EchoUser):
    def publish(self):
        """Returns the URL of a repository with the checkout's files as they are now."""
        repository = self.folder / "repository"
        for name in "cmake", "include", "src":
            shutil.copytree(ROOT / name, repository / name)
        shutil.copy(ROOT / "CMakeLists.txt", repository)
        git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@invalid"]
        self.succeed(*git, "init", "--initial-branch=main")
        self.succeed(*git, "add", ".")
        self.succeed(*git, "commit", "--no-gpg-sign", "--message=Publish")
        return repository.as_uri()

    def test_fetch_content(self):
        self.assert_cmake_builds(f"""
            include(FetchContent)
            FetchContent_Declare(coax GIT_REPOSITORY {self.publish()} GIT_TAG main)
            FetchContent_MakeAvailable(coax)""", "-DCMAKE_BUILD_TYPE=Debug")

        plan = ["make", "--dry-run", "-C", "out"]
        self.assertNotIn("Building", self.succeed(*plan))
        (self.folder / "out/_deps/coax-build/bin/coaxcc").touch()
        rebuilt = self.succeed(*plan)
        self.assertIn("echo.c.o", rebuilt)
        self.assertIn("src/runtime", rebuilt)

    def test_a_cross_build_makes_coaxcc_with_the_host_compiler(self):
        """Naming a system is what makes it a cross build for CMake."""
        self.assert_cmake_builds(f'add_subdirectory("{ROOT}" coax)', "-GNinja",
                                 "-DCMAKE_SYSTEM_NAME=Linux", "-DCMAKE_C_COMPILER=clang",
                                 "-DCMAKE_BUILD_TYPE=Debug", "-DCOAX_HOST_CC=gcc",
                                 "-DCOAX_USE_CARES=OFF")
        symbols = self.succeed("nm", "out/coax/lib/libcoax.a")
        self.assertIn("U getaddrinfo", symbols)
        self.assertNotIn("U ares_", symbols)
        comment = ["readelf", "--string-dump=.comment"]
        self.assertNotIn("clang", self.succeed(*comment, "out/coax/bin/coaxcc"))
        self.assertIn("clang", self.succeed(*comment, "out/coax/lib/libcoax.a"))
