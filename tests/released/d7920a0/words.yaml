Heller: Catch 22
