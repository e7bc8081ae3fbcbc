# Control flow that only assembly can pin down.
	.macro function name
	.globl \name
	.type \name, @function
\name:
	.endm

	function irreducible
	test %esi, %esi
	jz 2f
1:	dec %edi
	jz 3f
2:	sub $2, %edi
	jg 1b
3:	ret
	.size irreducible, . - irreducible

	function exotic
	endbr64
1:	test %esi, %esi
	jz 2f
	vaddps 64(%rax, %rbx, 4){1to16}, %zmm1, %zmm2{%k1}{z}
	vfmaddps %xmm0, %xmm1, %xmm2, %xmm3
	vprotd $3, %xmm0, %xmm1
	tdpbssd %tmm0, %tmm1, %tmm2
	.byte 0x06
2:	dec %edi
	jnz 1b
	ret
	.size exotic, . - exotic

	function locked
1:	test %esi, %esi
	jz 2f
	lock
2:	cmpxchg %ecx, (%rdi)
	jnz 1b
	ret
	.size locked, . - locked

	function unresolved
	push %rbx
	jmp *%rdi
1:	dec %esi
	jnz 1b
	pop %rbx
	ret
	.size unresolved, . - unresolved

	.section .note.GNU-stack, "", @progbits
