"""The Compare page: choosing two states of the workspace. No path can be typed, so it shows nothing else."""

from __future__ import annotations

import time
from dataclasses import dataclass, replace

import streamlit as st
from msgspec.structs import replace as replace_fields
from streamlit.runtime.uploaded_file_manager import UploadedFile

from lineage_core.model import LineageError, UsageError
from lineage_core.reports.diff import Diff
from lineage_core.services import Workspace
from lineage_core.services.background import BackgroundRefresh
from lineage_core.services.background_diff import diff_in_child
from lineage_core.services.uploads import save_upload, uploaded_workspace
from ui.changes import show_diff
from ui.workspace import current_workspace, launch, title_of

_CURRENT, _REVISION, _FILES, _FOLDER = "Current", "Git revision", "Files or a store", "A folder"
_ASKED = "comparison"
"""In session state: each side's name and address, and when they were chosen."""


@dataclass(frozen=True)
class _Choice:
    kind: str
    revision: str = ""
    files: tuple[UploadedFile, ...] = ()


def as_page() -> st.Page:
    return st.Page(_page, title="Compare", icon=":material/difference:", url_path="compare")


def _page() -> None:
    workspace = current_workspace()
    st.header(f"What changed in {title_of(workspace)}")
    may_use_git = _is_one_path(workspace)
    kinds = [_CURRENT, *[_REVISION] * may_use_git, _FILES, _FOLDER]
    before, after = st.columns(2, border=True)
    with before:
        old = _choose("Before", kinds, kinds[1])
    with after:
        new = _choose("After", kinds, _CURRENT)
    if st.button("Compare", type="primary", icon=":material/difference:"):
        st.session_state.pop(_ASKED, None)
        with st.spinner("Reading the uploads…"):
            st.session_state[_ASKED] = _side(old, workspace), _side(new, workspace), time.time_ns()
    if asked := st.session_state.get(_ASKED):
        before_side, after_side, when = asked
        show_diff(_diff(before_side, after_side, when, str(workspace.paths[0]) if may_use_git else None))
    else:
        st.caption("Comments, layout, letter case and moved files are no change. Your working tree is not touched.")


def _is_one_path(workspace: Workspace) -> bool:
    """And one that the command line named: an upload must not make git run."""
    return len(workspace.paths) == 1 and not workspace.confined


def _choose(title: str, kinds: list[str], default: str) -> _Choice:
    kind = st.segmented_control(f"**{title}**", kinds, default=default, required=True, key=f"{title}-kind")
    if kind == _REVISION:
        hint = f"{title}: a branch, a tag or a commit"
        return _Choice(kind, st.text_input(hint, "HEAD", key=f"{title}-revision", label_visibility="collapsed") or "")
    if kind == _CURRENT:
        st.caption("The files as they are now." if _is_one_path(current_workspace()) else "As at the last refresh.")
        return _Choice(kind)
    files = st.file_uploader(
        f"{title}: {kind}",
        accept_multiple_files="directory" if kind == _FOLDER else True,
        key=f"{title}-{kind}",
        label_visibility="collapsed",
    )
    return _Choice(kind, files=tuple(files))


def _side(choice: _Choice, workspace: Workspace) -> tuple[str, str]:
    """What to call it, and how `diff` finds it."""
    if choice.kind == _REVISION:
        if not (revision := choice.revision.strip()) or ":" in revision:
            raise UsageError("Give a branch, a tag or a commit, without a path.")
        return revision, f"{revision}:./"
    if choice.kind == _CURRENT:
        return "current", str(workspace.paths[0] if _is_one_path(workspace) else workspace.store)
    upload = uploaded_workspace(save_upload((file.name, file.getvalue()) for file in choice.files))
    assert upload is not None
    if not upload.read_only:
        (job := BackgroundRefresh(upload, launch().dialect, launch().jobs, keep_going=True)).wait()
        if job.failure:
            raise LineageError(job.failure)
    return "upload", str(upload.store)


@st.cache_data(max_entries=8, show_spinner="Comparing…")
def _diff(old: tuple[str, str], new: tuple[str, str], asked: int, within: str | None) -> Diff:
    found = diff_in_child(old[1], new[1], within, launch().dialect, launch().jobs)
    names = {place: name for name, place in (old, new)}
    gaps = tuple(replace_fields(gap, root=names.get(gap.root, gap.root)) for gap in found.gaps)
    return replace(found, old=old[0], new=new[0], gaps=gaps)
