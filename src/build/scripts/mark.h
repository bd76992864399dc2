#pragma GCC system_header
#ifndef __ASSEMBLER__
__asm__(".ident \"" HPCPKG_MARK "\"");
#endif
