/* Tyler's estimator in C, with the protocol of docs/protocol.md spoken by hand.
 *
 *   cc -O2 -o tyler_shape examples/tyler_shape.c -lm
 *   tyler check --cmd ./tyler_shape --tier core
 */
#define _POSIX_C_SOURCE 200809L
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    int rows, columns;
    double *entries; /* row by row */
} Matrix;

#define AT(m, i, j) ((m).entries[(size_t)(i) * (m).columns + (j)])

static Matrix zeros(int rows, int columns) {
    Matrix m = {rows, columns, calloc((size_t)rows * columns + 1, sizeof(double))};
    if (!m.entries) abort();
    return m;
}

/* ---- The estimator ---- */

/* The lower triangle of (p/n) sum z z', over the unit vectors z along inv(factor) x. */
static void whitened_scatter(Matrix x, Matrix factor, Matrix scatter) {
    int p = x.columns;
    double z[p];
    memset(scatter.entries, 0, sizeof(double) * p * p);
    for (int row = 0; row < x.rows; row++) {
        double square = 0;
        for (int i = 0; i < p; i++) {
            z[i] = AT(x, row, i);
            for (int j = 0; j < i; j++) z[i] -= AT(factor, i, j) * z[j];
            z[i] /= AT(factor, i, i);
            square += z[i] * z[i];
        }
        for (int i = 0; i < p; i++)
            for (int j = 0; j <= i; j++) AT(scatter, i, j) += z[i] * z[j] / square * p / x.rows;
    }
}

static double distance_from_identity(Matrix lower) {
    double sum = 0;
    for (int i = 0; i < lower.rows; i++)
        for (int j = 0; j <= i; j++) sum += (i == j ? 1 : 2) * pow(AT(lower, i, j) - (i == j), 2);
    return sqrt(sum);
}

/* factor <- factor * chol(scatter). Returns 0 if the shape has collapsed. */
static int advance(Matrix factor, Matrix scatter) {
    int p = factor.rows;
    for (int i = 0; i < p; i++)
        for (int j = 0; j <= i; j++) {
            double sum = AT(scatter, i, j);
            for (int k = 0; k < j; k++) sum -= AT(scatter, i, k) * AT(scatter, j, k);
            AT(scatter, i, j) = i == j ? sqrt(sum) : sum / AT(scatter, j, j);
        }
    for (int i = 0; i < p; i++) {
        double square = 0;
        for (int j = 0; j <= i; j++) {
            double sum = 0;
            for (int k = j; k <= i; k++) sum += AT(factor, i, k) * AT(scatter, k, j);
            AT(factor, i, j) = sum;
            square += sum * sum;
        }
        if (!(pow(AT(factor, i, i), 2) > 1e-14 * square)) return 0;
    }
    return 1;
}

/* Fills shape and returns NULL, or returns the reason why not. Rescales the rows of x. */
static const char *tyler_shape(Matrix x, Matrix shape) {
    int p = x.columns;
    for (int row = 0; row < x.rows; row++) {
        double largest = 0;
        for (int j = 0; j < p; j++) {
            if (!isfinite(AT(x, row, j))) return "x must be finite";
            largest = fmax(largest, fabs(AT(x, row, j)));
        }
        if (largest == 0) return "x has a zero row";
        for (int j = 0; j < p; j++) AT(x, row, j) /= largest;
    }
    Matrix factor = zeros(p, p), scatter = zeros(p, p);
    for (int i = 0; i < p; i++) AT(factor, i, i) = 1;
    const char *problem = "no convergence: the estimator may not exist";
    for (int step = 0; step < 3000 && problem; step++) {
        whitened_scatter(x, factor, scatter);
        if (distance_from_identity(scatter) < 1e-10) problem = NULL;
        else if (!advance(factor, scatter)) break;
    }
    for (int i = 0; i < p; i++)
        for (int j = 0; j < p; j++)
            for (int k = 0; k < p; k++) AT(shape, i, j) += AT(factor, i, k) * AT(factor, j, k);
    free(factor.entries);
    free(scatter.entries);
    return problem;
}

/* ---- The protocol ---- */

static char *after(char *line, const char *key) { return strstr(line, key) + strlen(key); }

/* The first array of a request. strtod also reads NaN and Infinity, once past their quotes. */
static Matrix read_matrix(char *line) {
    char *text = after(line, "\"shape\":[");
    int rows = (int)strtol(text, &text, 10), columns = (int)strtol(text + 1, NULL, 10);
    Matrix m = zeros(rows, columns);
    text = after(line, "\"real\":[");
    for (size_t i = 0; i < (size_t)rows * columns; i++)
        m.entries[i] = strtod(text + strspn(text, "\","), &text);
    return m;
}

static void print_result(Matrix m) {
    printf("\"result\":[{\"shape\":[%d,%d],\"real\":[", m.rows, m.columns);
    for (size_t i = 0; i < (size_t)m.rows * m.columns; i++) {
        double value = m.entries[i];
        if (i) putchar(',');
        if (isfinite(value)) printf("%.17g", value);
        else printf("\"%s\"", isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity");
    }
    printf("]}]");
}

int main(void) {
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, stdin) > 0) {
        Matrix x = read_matrix(line), shape = zeros(x.columns, x.columns);
        const char *problem;
        printf("{\"id\":%ld,", atol(after(line, "\"id\":")));
        if (strstr(line, "\"op\":\"hello\"")) {
            printf("\"protocol\":1,");
            print_result(x);
        } else if ((problem = tyler_shape(x, shape))) {
            printf("\"error\":\"%s\"", problem);
        } else {
            print_result(shape);
        }
        printf("}\n");
        fflush(stdout);
        free(x.entries);
        free(shape.entries);
    }
    free(line);
    return 0;
}
