"""OMR encoding: translating a staff's agnostic symbols into **kern* or **mens."""
