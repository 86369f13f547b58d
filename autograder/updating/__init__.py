"""`update`: brings a newer starter into a student's tree, and keeps their work.

Throughout, `base` is a file as it was handed out, `mine` is the student's, and `new` is the newer starter's. A tree
may have no record of its base, which is then None.
"""
