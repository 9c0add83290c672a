"""A short, seeded campaign."""
from campaign import Campaign
from generate import CSMITH_HEADER
from needs import require
from sandbox import COAXCC, Sandbox


class Csmith(Sandbox):
    def assert_all_agree(self, size, programs):
        require("gcc", "clang", "csmith", CSMITH_HEADER)
        campaign = Campaign(COAXCC, self.folder, size)
        campaign.run(programs, seconds=250)
        agreed = campaign.with_outcome("agreed")
        self.assertEqual(programs, len(agreed), campaign.summary())
        self.assertTrue(all(record["suspensions"] for record in agreed), campaign.summary())

    def test_small_programs(self):
        self.assert_all_agree("small", 48)

    def test_large_programs(self):
        self.assert_all_agree("large", 4)
