/* Asks for version MAJOR of the interface, and sends a tagged message to its own endpoint. */
#include <psm2.h>
#include <psm2_mq.h>
#include <stdio.h>
#include <stdlib.h>

static void must(psm2_error_t error)
{
    if (error != PSM2_OK) {
        fprintf(stderr, "%s\n", psm2_error_get_string(error));
        exit(1);
    }
}

int main(void)
{
    int major = MAJOR, minor = PSM2_VERNO_MINOR;
    psm2_uuid_t job;
    psm2_ep_t endpoint;
    psm2_epid_t id;
    psm2_epaddr_t address;
    psm2_error_t connected;
    psm2_mq_t queue;
    psm2_mq_req_t request;
    char text[6] = "";

    must(psm2_init(&major, &minor));
    psm2_uuid_generate(job);
    must(psm2_ep_open(job, NULL, &endpoint, &id));
    must(psm2_mq_init(endpoint, PSM2_MQ_ORDERMASK_ALL, NULL, 0, &queue));
    must(psm2_ep_connect(endpoint, 1, &id, NULL, &connected, &address, 0));
    must(psm2_mq_irecv(queue, 7, UINT64_MAX, 0, text, sizeof text, NULL, &request));
    must(psm2_mq_send(queue, address, 0, 7, "hello", sizeof text));
    must(psm2_mq_wait(&request, NULL));
    printf("received: %s\n", text);
    must(psm2_mq_finalize(queue));
    must(psm2_ep_close(endpoint, PSM2_EP_CLOSE_GRACEFUL, 0));
    must(psm2_finalize());
    return 0;
}
