/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/job_submit/qos.h"

static assoc_mgr_lock_t read_locks = {.assoc = READ_LOCK, .qos = READ_LOCK, .user = READ_LOCK};

static slurmdb_assoc_rec_t *find_association(struct qos_user user, const part_record_t *partition)
{
    slurmdb_assoc_rec_t wanted = {
        .acct = user.account, .partition = partition->name, .uid = user.id};
    slurmdb_assoc_rec_t *found = NULL;

    assoc_mgr_fill_in_assoc(acct_db_conn, &wanted, accounting_enforce, &found, true);
    return found;
}

char *usual_qos(struct qos_user user, const part_record_t *partition)
{
    slurmdb_qos_rec_t wanted = {0};
    slurmdb_qos_rec_t *found = NULL;

    assoc_mgr_lock(&read_locks);
    assoc_mgr_get_default_qos_info(find_association(user, partition), &wanted);
    assoc_mgr_fill_in_qos(acct_db_conn, &wanted, accounting_enforce, &found, true);

    char *const name = found ? xstrdup(found->name) : NULL;

    assoc_mgr_unlock(&read_locks);
    return name;
}

static bool has_qos(bitstr_t *set, uint32_t id)
{
    return set && id < bit_size(set) && bit_test(set, id);
}

bool may_use_qos(struct qos_user user, const part_record_t *partition, const char *name)
{
    char *own_name = xstrdup(name);
    slurmdb_qos_rec_t wanted = {.name = own_name};
    slurmdb_qos_rec_t *qos = NULL;

    assoc_mgr_lock(&read_locks);

    const slurmdb_assoc_rec_t *const association = find_association(user, partition);

    assoc_mgr_fill_in_qos(acct_db_conn, &wanted, accounting_enforce, &qos, true);

    const bool allowed =
        qos && association && association->usage &&
        has_qos(association->usage->valid_qos, qos->id) &&
        (partition->allow_qos_bitstr ? has_qos(partition->allow_qos_bitstr, qos->id)
                                     : !has_qos(partition->deny_qos_bitstr, qos->id));

    assoc_mgr_unlock(&read_locks);
    xfree(own_name);
    return allowed;
}
