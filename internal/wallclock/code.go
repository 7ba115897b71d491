package wallclock

import "encoding/binary"

// Where the parts of replacements start.
const (
	offsetAt       = 0x00
	clockGettimeAt = 0x08
	gettimeofdayAt = 0x48
	timeAt         = 0x77
)

// replacements is the amd64 code that stands in for the kernel's. Only the offset ever changes, and one instruction
// reads it, so a thread may be stopped anywhere in here.
var replacements = []byte{
	0, 0, 0, 0, 0, 0, 0, 0, // the offset, in nanoseconds

	// clock_gettime(edi clock, rsi *timespec)
	0xb8, 0xe4, 0, 0, 0, // mov eax, SYS_clock_gettime
	0x0f, 0x05, // syscall
	0x85, 0xc0, // test eax, eax
	0x75, 0x34, // jnz ret
	0x83, 0xff, 0x0b, // cmp edi, CLOCK_TAI
	0x77, 0x2f, // ja ret
	0xb9, 0x21, 0x09, 0, 0, // mov ecx, a bit each for CLOCK_REALTIME, its _COARSE and _ALARM, and CLOCK_TAI
	0x0f, 0xa3, 0xf9, // bt ecx, edi
	0x73, 0x25, // jnc ret
	0xb9, 0x00, 0xca, 0x9a, 0x3b, // mov ecx, 1e9
	0x48, 0x8b, 0x06, // mov rax, [rsi]
	0x48, 0x0f, 0xaf, 0xc1, // imul rax, rcx
	0x48, 0x03, 0x46, 0x08, // add rax, [rsi+8]
	0x48, 0x03, 0x05, 0xc7, 0xff, 0xff, 0xff, // add rax, [the offset]
	0x31, 0xd2, // xor edx, edx
	0x48, 0xf7, 0xf1, // div rcx
	0x48, 0x89, 0x06, // mov [rsi], rax
	0x48, 0x89, 0x56, 0x08, // mov [rsi+8], rdx
	0x31, 0xc0, // xor eax, eax
	0xc3, // ret

	// gettimeofday(rdi *timeval, rsi *timezone): the system call checks the pointers and fills in the zone.
	0xb8, 0x60, 0, 0, 0, // mov eax, SYS_gettimeofday
	0x0f, 0x05, // syscall
	0x85, 0xc0, // test eax, eax
	0x75, 0x23, // jnz ret
	0x48, 0x85, 0xff, // test rdi, rdi
	0x74, 0x1e, // jz ret
	0x48, 0x89, 0xfe, // mov rsi, rdi
	0x31, 0xff, // xor edi, edi (CLOCK_REALTIME)
	0xe8, 0xa6, 0xff, 0xff, 0xff, // call clock_gettime
	0x48, 0x8b, 0x46, 0x08, // mov rax, [rsi+8]
	0x31, 0xd2, // xor edx, edx
	0xb9, 0xe8, 0x03, 0, 0, // mov ecx, 1000
	0x48, 0xf7, 0xf1, // div rcx
	0x48, 0x89, 0x46, 0x08, // mov [rsi+8], rax
	0x31, 0xc0, // xor eax, eax
	0xc3, // ret

	// time(rdi *time_t)
	0x57,                   // push rdi
	0x48, 0x83, 0xec, 0x10, // sub rsp, 16
	0x48, 0x89, 0xe6, // mov rsi, rsp
	0x31, 0xff, // xor edi, edi (CLOCK_REALTIME)
	0xe8, 0x82, 0xff, 0xff, 0xff, // call clock_gettime
	0x58,             // pop rax
	0x59,             // pop rcx
	0x5f,             // pop rdi
	0x48, 0x85, 0xff, // test rdi, rdi
	0x74, 0x03, // jz ret
	0x48, 0x89, 0x07, // mov [rdi], rax
	0xc3, // ret
}

const jumpSize = 5

// jump is the instruction that, placed at from, goes to to.
func jump(from, to int) []byte {
	return binary.LittleEndian.AppendUint32([]byte{0xe9}, uint32(to-from-jumpSize))
}

// prologueStep knows the instructions that compilers open a function with, which leave its arguments alone. It gives
// the size of the one that code starts with, and the code that takes it back. The size of any other is 0.
func prologueStep(code []byte) (size int, undo []byte) {
	const push, pop, register = 0x50, 0x58, 0x07
	switch start := string(code[:3]); {
	case code[0]&^register == push:
		return 1, []byte{pop | code[0]&register}
	case code[0] == 0x41 && code[1]&^register == push: // of r8 to r15
		return 2, []byte{0x41, pop | code[1]&register}
	case start == "\x48\x83\xec": // sub rsp, n
		return 4, []byte{0x48, 0x83, 0xc4, code[3]}
	case start == "\x48\x89\xe5": // mov rbp, rsp, after a push of rbp, whose pop takes back both
		return 3, nil
	case start == "\x48\x85\xff", start[:2] == "\x83\xff": // test rdi, rdi; cmp edi, n
		return 3, nil
	}
	return 0, nil
}

// holdsJump says whether code starts with an instruction that is known to be as long as a jump, or longer.
func holdsJump(code []byte) bool {
	switch {
	case code[0] == 0xe9, code[0] == 0x0f && code[1]&0xf0 == 0x80: // a jump; one with a condition
		return true
	case code[0]&0xf8 == 0xb8: // mov register, n
		return true
	case code[0]&0xfb == 0x48 && (code[1] == 0x8b || code[1] == 0x8d): // mov or lea, if of [rip+n]
		return code[2]&0xc7 == 0x05
	}
	return false
}

// body is where a function's work begins: after the mark that indirect calls must land on, and after a two-byte
// jump, which is the whole of the function on some kernels and leaves no room for ours.
func body(image []byte, at int) int {
	const endbr64, shortJump = "\xf3\x0f\x1e\xfa", 0xeb
	if string(image[at:at+len(endbr64)]) == endbr64 {
		at += len(endbr64)
	}
	if image[at] == shortJump {
		at += 2 + int(int8(image[at+1]))
	}
	return at
}
