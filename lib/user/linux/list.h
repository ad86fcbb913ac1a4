/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GALE_USER_LIST_H
#define GALE_USER_LIST_H

struct hlist_node {
	struct hlist_node *next;
	struct hlist_node **link; /* the pointer that leads here */
};

struct hlist_head {
	struct hlist_node *first;
};

static inline void user_hlist_link(struct hlist_node **link, struct hlist_node *node)
{
	*link = node;
	if (node)
		node->link = link;
}

static inline void hlist_add_head(struct hlist_node *node, struct hlist_head *head)
{
	user_hlist_link(&node->next, head->first);
	user_hlist_link(&head->first, node);
}

static inline void hlist_del(struct hlist_node *node)
{
	user_hlist_link(node->link, node->next);
	*node = (struct hlist_node){};
}

struct list_head {
	struct list_head *next, *prev;
};

static inline void INIT_LIST_HEAD(struct list_head *list)
{
	*list = (struct list_head){ list, list };
}

static inline void list_add_tail(struct list_head *node, struct list_head *list)
{
	*node = (struct list_head){ list, list->prev };
	list->prev = node->prev->next = node;
}

static inline void list_del(struct list_head *node)
{
	node->prev->next = node->next;
	node->next->prev = node->prev;
	*node = (struct list_head){};
}

#endif
