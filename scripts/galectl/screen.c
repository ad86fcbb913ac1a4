// SPDX-License-Identifier: GPL-2.0
#include "scripts/galectl/screen.h"

#include <curses.h>
#include <string.h>
#include <term.h>
#include <unistd.h>

static SCREEN *screen;
static int first_line;

bool screen_open(void)
{
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return false;
	screen = newterm(NULL, stdout, stdin);
	if (!screen)
		return false;
	if (!cursor_address) {
		screen_close();
		return false;
	}
	cbreak();
	noecho();
	keypad(stdscr, true);
	curs_set(0);
	return true;
}

static int count_lines(const char *text)
{
	int count = 0;

	for (; (text = strchr(text, '\n')); text++)
		count++;
	return count;
}

/* The line behind an empty one is a table's head. */
static void draw(const char *text)
{
	int below = count_lines(text) - (LINES - 1);
	bool is_head = false;

	first_line = first_line < below ? first_line : below;
	first_line = first_line > 0 ? first_line : 0;
	erase();
	for (int row = -first_line; *text && row < LINES - 1; row++) {
		int length = strcspn(text, "\n");

		attrset(is_head ? A_REVERSE : A_NORMAL);
		mvaddnstr(row, 0, text, length < COLS ? length : COLS);
		if (length > COLS)
			mvaddch(row, COLS - 1, '>');
		is_head = !length;
		text += length + !!text[length];
	}
	attrset(A_DIM);
	mvaddstr(LINES - 1, 0, below > 0 ? "q quits; the arrow and page keys scroll" : "q quits");
}

bool screen_show(const char *text, int milliseconds)
{
	int key;

	draw(text);
	timeout(milliseconds);
	key = getch();
	first_line += (key == KEY_DOWN) - (key == KEY_UP) +
		      ((key == KEY_NPAGE) - (key == KEY_PPAGE)) * (LINES - 1);
	return key != 'q' && isatty(STDIN_FILENO);
}

void screen_close(void)
{
	endwin();
	delscreen(screen);
}
