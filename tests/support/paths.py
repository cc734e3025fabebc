import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "data/fixtures"
LBS = [sys.executable, "-P", "-m", "lbs"]
