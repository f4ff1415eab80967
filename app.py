"""The explorer's entry: `streamlit run app.py -- PATH`."""

import streamlit as st

from ui import explore, frame, sources

st.set_page_config(page_title="Lineage Explorer", page_icon="🧭", layout="wide")
frame.run(st.navigation([explore.as_page(), sources.as_page()], position="top").run)
