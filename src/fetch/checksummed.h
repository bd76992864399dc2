/* Files that carry a checksum of their contents, compressed or not, so that no byte of them can be
 * changed: zip archives such as jars and wheels, tar archives, PNG images and compressed streams.
 */
#ifndef HPCPKG_FETCH_CHECKSUMMED_H
#define HPCPKG_FETCH_CHECKSUMMED_H

#include "util/text.h"

/* Where such a part starts, or `size` if there is none. A zip may follow a script or a program. */
size_t checksummed_start(const char *bytes, size_t size);
/* Whether one of the texts is in the part, as it stands or unpacked. */
bool checksummed_holds(const char *bytes, size_t size, strs texts);

#endif
