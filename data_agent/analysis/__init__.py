"""Statistics and findings, computed on the small results of queries.

Each kind in `request.AnalysisKind` is the module of that name. The sub-packages hold what they share.
"""
