#include "util/suggest.h"

#include <ctype.h>

enum { LONGEST = 64 };

static bool same_letter(char x, char y)
{
    return tolower((unsigned char)x) == tolower((unsigned char)y) ||
           (strchr("-_", x) && strchr("-_", y));
}

static size_t least(size_t x, size_t y)
{
    return x < y ? x : y;
}

/* Edits between two words, a swap of neighbours counting as one. */
static size_t distance(const char *x, size_t n, const char *y, size_t m)
{
    size_t rows[3][LONGEST + 1] = {{0}};
    for (size_t j = 0; j <= m; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= n; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= m; j++) {
            row[j] = least(least(above[j], row[j - 1]) + 1,
                           above[j - 1] + !same_letter(x[i - 1], y[j - 1]));
            if (i > 1 && j > 1 && x[i - 1] == y[j - 2] && x[i - 2] == y[j - 1])
                row[j] = least(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[n % 3][m];
}

strs suggest_nearest(struct arena *a, const char *word, strs known)
{
    size_t n = strlen(word), most = n < 2 ? 0 : n < 6 ? 1 : n < 10 ? 2 : 3;
    strs nearest = {0};
    EACH (candidate, known) {
        size_t m = strlen(*candidate);
        if (n > LONGEST || m > LONGEST || (n > m ? n - m : m - n) > most)
            continue;
        size_t edits = distance(word, n, *candidate, m);
        if (edits < most)
            nearest.n = 0;
        most = least(most, edits);
        if (edits == most)
            strs_add_once(a, &nearest, *candidate);
    }
    return nearest;
}
