"""The commit that a run was started from."""

import os
import subprocess


def source_tags() -> dict[str, str]:
    """Empty outside a repository. The remote's address is left out, as it may hold a token."""
    if not (commit := _git("rev-parse", "--verify", "HEAD")):
        return {}
    # Jenkins and GitHub Actions check out a commit, and name its branch in the environment.
    branch = (
        _git("branch", "--show-current") or os.environ.get("BRANCH_NAME") or os.environ.get("GITHUB_REF_NAME")
    )
    dirty = bool(_git("status", "--porcelain", "--untracked-files=no"))
    tags = {"commit": commit, "branch": branch, "dirty": str(dirty).lower()}
    return {f"mlflow.source.git.{name}": value for name, value in tags.items() if value}


def _git(*arguments: str) -> str:
    try:
        done = subprocess.run(["git", *arguments], capture_output=True, text=True, timeout=3, check=True)
    except OSError, subprocess.SubprocessError:
        return ""
    return done.stdout.strip()
