// Puts the fat binary that nvcc has made of kernels.cu into the library.

asm(".pushsection .rodata\n"
    ".balign 64\n"
    ".globl hnbc_kernel_image\n"
    ".hidden hnbc_kernel_image\n"
    "hnbc_kernel_image:\n"
    ".incbin \"" HNBC_KERNEL_IMAGE
    "\"\n"
    ".popsection");
