"""Prints scores and findings, as text or as JSON."""

import argparse
import json
from typing import Any


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def print_result(result: Any, args: argparse.Namespace) -> None:
    print(json.dumps(result.as_dict(), indent=2, allow_nan=False) if args.json else result)
