// SQLite, with a main that runs the SQL file that its argument names and prints each row.

#include "sqlite3.c"

static int print_row(void *unused, int count, char **values, char **names) {
  for (int i = 0; i < count; i++)
    printf("%s%c", values[i] ? values[i] : "NULL", i + 1 < count ? '|' : '\n');
  return 0;
}

int main(int argc, char **argv) {
  static char sql[1 << 16];
  FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;
  if (!file || fread(sql, 1, sizeof sql - 1, file) == 0 || !feof(file)) {
    fprintf(stderr, "usage: sqlite FILE, with under 64 KiB of SQL\n");
    return 1;
  }
  sqlite3 *db;
  int failed = sqlite3_open(":memory:", &db) || sqlite3_exec(db, sql, print_row, NULL, NULL);
  if (failed)
    fprintf(stderr, "%s\n", sqlite3_errmsg(db));
  sqlite3_close(db);
  return failed;
}
