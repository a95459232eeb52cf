/*
 * Windows preloads nothing, so a fake takes over the clock by patching the program's import of it.
 */
#include "pace.h"

#include <stdbool.h>
#include <windows.h>

static double seconds = 1;
static const double ticks_per_second = 1e12;

static BOOL WINAPI read_counter(LARGE_INTEGER *ticks)
{
    ticks->QuadPart = (LONGLONG)(seconds * ticks_per_second);
    return TRUE;
}

static BOOL WINAPI read_frequency(LARGE_INTEGER *rate)
{
    rate->QuadPart = (LONGLONG)ticks_per_second;
    return TRUE;
}

static void redirect(const char *name, BOOL(WINAPI *replacement)(LARGE_INTEGER *))
{
    char *image = (char *)GetModuleHandleA(NULL);
    const IMAGE_NT_HEADERS *headers = (void *)(image + ((IMAGE_DOS_HEADER *)image)->e_lfanew);
    IMAGE_DATA_DIRECTORY table = headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IAT];
    ULONG_PTR real = (ULONG_PTR)GetProcAddress(GetModuleHandleA("kernel32.dll"), name);
    ULONG_PTR *slots = (void *)(image + table.VirtualAddress);
    DWORD earlier;
    VirtualProtect(slots, table.Size, PAGE_READWRITE, &earlier);
    for (size_t i = 0; i < table.Size / sizeof *slots; i++)
        slots[i] = slots[i] == real ? (ULONG_PTR)replacement : slots[i];
}

double pace_now(void)
{
    static bool taken;
    if (!taken) {
        redirect("QueryPerformanceCounter", read_counter);
        redirect("QueryPerformanceFrequency", read_frequency);
    }
    taken = true;
    return seconds;
}

void pace_pass_until(double time)
{
    seconds = time > seconds ? time : seconds;
}

void pace_forget_since(double start)
{
    seconds = start;
}
