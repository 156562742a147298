"""Finds texts by their words and by their meaning, through caches that follow their sources.

    index = FolderIndex(folder, read, database)   # read(path, data) gives an Item, or None
    snapshot = index.current()                    # looks at every file; cheap if none changed
    snapshot.items                                # by path
    mine = snapshot.subset(("author", "ada"), lambda item: item.author == "ada")
    snapshot.search("why do deploys time out?", embedder, limit=10, within=mine)
    snapshot.similar_pairs(0.9, embedder, within=mine)
    index.with_keys(["src/app.py", "src/"])       # from SQLite alone, for a short-lived process
    embedder.embed(texts)                         # one unit vector a text, cached by content

Nobody tells an index about a write: the next `current()` finds it, and the next search embeds it.
A snapshot never changes, and `current()` gives the same one until a file does, so whatever is
worked out from it (`subset`, `derived`) is worked out once. An embedder of None means keywords
alone. Everything here may be shared between threads, and the files between processes. Neither numpy
nor the model is loaded until a vector is needed.
"""
