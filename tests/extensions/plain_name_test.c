/* Linked with -l_kernels, and with a prototype of its own. */
int SAME_Intfrom_template(void);

int main(void) { return SAME_Intfrom_template() != 2; }
