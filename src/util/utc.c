#include "util/utc.h"

const char *utc_text(struct arena *a, time_t when, const char *format)
{
    struct tm parts = {0};
    char text[64] = "";
    gmtime_r(&when, &parts);
    strftime(text, sizeof text, format, &parts);
    return str_dup(a, text);
}

time_t utc_parse(const char *text, const char *format)
{
    struct tm parts = {0};
    return text && strptime(text, format, &parts) ? timegm(&parts) : time(NULL);
}
