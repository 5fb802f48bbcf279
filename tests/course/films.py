def last_table(film):
    """What a film's table holds in the end, by column and row."""
    table = {column: {} for column in film.columns[1:]}
    for frame in film.frames:
        for row, column, text in frame.cells:
            table[film.columns[column + 1]][film.rows[row]] = text
    return table
