/* For a partial link: gathers one program's static variables, of which each process has a copy. */
SECTIONS {
    variables : ALIGN(64) { *(.data .data.* .bss .bss.* COMMON) . = ALIGN(64); }
}
