"""What Streamlit runs for each view. It is no module of the package, so it imports absolutely."""

from harness.leaderboard.frame import show_frame

show_frame()
