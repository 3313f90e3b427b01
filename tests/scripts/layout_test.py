"""Runs scripts/layout.py on small made-up repositories."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

LAYOUT = Path(__file__).resolve().parents[2] / "scripts" / "layout.py"


class LayoutTest(unittest.TestCase):
    def setUp(self) -> None:
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        subprocess.run(["git", "init", "--quiet", self.root], check=True)
        self.write("meta/include/tanml/meta/model.hpp", "<vector>")
        self.write("meta/src/io/file.hpp")

    def write(self, name: str, *includes: str) -> Path:
        file = self.root / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(f"#include {include}\n" for include in includes))
        return file

    def faults(self) -> list[str]:
        result = subprocess.run([sys.executable, LAYOUT], cwd=self.root, capture_output=True, text=True)
        self.assertEqual(result.stderr, "")
        self.assertEqual(result.returncode, 1 if result.stdout else 0)
        return result.stdout.splitlines()

    def test_public_headers_and_a_librarys_own_are_allowed(self) -> None:
        self.write("meta/src/models/model.cpp", '"tanml/meta/model.hpp"', '"io/file.hpp"')
        self.write("apps/tanml/main.cpp", '"tanml/meta/model.hpp"', "<fmt/format.h>")
        self.write("tests/meta/file_test.cpp", '"io/file.hpp"')
        self.assertEqual(self.faults(), [])

    def test_a_private_header_is_found_by_any_spelling(self) -> None:
        (self.root / "apps").mkdir()
        (self.root / "apps/link").symlink_to("../meta/src/io")
        main = self.write("apps/tanml/main.cpp")
        for text in (
            '#include "io/file.hpp"',
            "#include <io/file.hpp>",
            '  #  include"./io//file.hpp"  // A comment.',
            '#include "file.hpp"',
            '#include "src/io/file.hpp"',
            '#include "meta/src/io/file.hpp"',
            '#include "../../meta/src/io/file.hpp"',
            '#include "../src/io/file.hpp"',
            '#include "tanml/meta/../../../src/io/file.hpp"',
            '#include "link/file.hpp"',
            f'#include "{self.root}/meta/src/io/file.hpp"',
            '#define HEADER "io/file.hpp"\n#include HEADER',
        ):
            with self.subTest(text):
                main.write_text(f"\n{text}\n")
                self.assertEqual(
                    self.faults(),
                    ["apps/tanml/main.cpp:2: includes meta/src/io/file.hpp, which is private to meta/src"],
                )

    def test_a_library_may_not_include_anothers_private_header(self) -> None:
        self.write("gpu/src/backend.cpp", '"io/file.hpp"')
        self.assertEqual(
            self.faults(),
            ["gpu/src/backend.cpp:1: includes meta/src/io/file.hpp, which is private to meta/src"],
        )

    def test_a_public_header_may_not_pass_a_private_one_on(self) -> None:
        self.write("meta/include/tanml/meta/model.hpp", '"io/file.hpp"')
        self.assertRegex(self.faults()[0], "model.hpp:1: .* private")

    def test_a_librarys_own_header_hides_anothers_of_the_same_name(self) -> None:
        self.write("kernels/src/io/file.hpp")
        self.write("kernels/src/svm/model.cpp", '"io/file.hpp"')
        self.write("meta/src/models/model.cpp", '"io/file.hpp"')
        self.assertEqual(self.faults(), [])

    def test_a_circle_of_folders_is_shown_though_no_files_form_one(self) -> None:
        for user, used in ("ab", "bc", "ca"):
            self.write(f"apps/{user}/code.hpp")
            self.write(f"apps/{user}/code.cpp", f'"{used}/code.hpp"')
        self.assertCountEqual(
            self.faults(),
            [
                "Folders include each other in a circle:",
                "  apps/a/code.cpp:1: includes apps/b/code.hpp",
                "  apps/b/code.cpp:1: includes apps/c/code.hpp",
                "  apps/c/code.cpp:1: includes apps/a/code.hpp",
            ],
        )

    def test_a_subfolder_is_a_folder_and_every_circle_is_shown(self) -> None:
        for name in ("csv", "zip"):
            self.write(f"meta/src/io/{name}/reader.hpp", '"io/file.hpp"')
        self.assertEqual(self.faults(), [])
        self.write("meta/src/io/file.cpp", '"csv/reader.hpp"', '"zip/reader.hpp"')
        self.assertEqual(self.faults().count("Folders include each other in a circle:"), 2)

    def test_a_layer_may_not_use_a_later_one(self) -> None:
        self.write("meta/src/training/trainer.hpp")
        self.write("meta/src/learner/heads/head.cpp", '"io/file.hpp"', '"training/trainer.hpp"')
        self.assertEqual(
            self.faults(),
            [
                "meta/src/learner/heads/head.cpp:2: includes meta/src/training/trainer.hpp, "
                "but training comes after learner"
            ],
        )

    def test_all_of_meta_is_in_a_layer(self) -> None:
        self.write("meta/src/helpers/text.hpp")
        self.write("meta/src/loose.cpp")
        self.assertEqual(
            [fault.split()[0] for fault in self.faults()], ["meta/src/helpers", "meta/src/loose.cpp"]
        )

    def test_a_folder_may_have_sixteen_sources_and_no_more(self) -> None:
        for index in range(8):
            self.write(f"tests/meta/{index}.cpp")
            self.write(f"tests/meta/{index}.hpp")
        self.write("tests/meta/cases.json")
        self.write("tests/meta/more/0.cpp")
        self.assertEqual(self.faults(), [])
        self.write("tests/meta/8.cpp")
        self.assertEqual(self.faults(), ["tests/meta has 17 source files, and may have 16"])

    def test_what_git_ignores_is_left_out(self) -> None:
        (self.root / ".gitignore").write_text("/build/\n")
        self.write("build/unity.cpp", '"io/file.hpp"')
        self.assertEqual(self.faults(), [])


if __name__ == "__main__":
    unittest.main()
