"""What every file object builds on its own readline, write and close."""


class Writer:
    def writelines(self, lines, /):
        """Writes each item, adding nothing between them."""
        for line in lines:
            self.write(line)

    def __enter__(self):
        return self

    def __exit__(self, kind, error, traceback):
        self.close()


class File(Writer):
    def readlines(self):
        """Reads the remaining lines into a list."""
        return list(self)

    def flush(self):
        """Does nothing: the file is in memory."""

    def __iter__(self):
        return self

    def __next__(self):
        line = self.readline()
        if not line:
            raise StopIteration
        return line
