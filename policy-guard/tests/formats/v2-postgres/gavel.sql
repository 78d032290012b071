--
-- PostgreSQL database dump
--

\restrict uaRRx0BwCcpEPthZmbrsyK2BATGV6u6hm4YEVAMCl38IXSoD7vFgSDJRBF3Epv3

-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: gavel_actions; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.gavel_actions (
    name bytea NOT NULL,
    record text NOT NULL
);


--
-- Name: gavel_approvals; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.gavel_approvals (
    name bytea NOT NULL,
    record text NOT NULL
);


--
-- Name: gavel_audit; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.gavel_audit (
    name bytea NOT NULL,
    record text NOT NULL,
    logged_at timestamp with time zone NOT NULL,
    user_name text,
    tenant text,
    action text,
    status text
);


--
-- Name: gavel_audit_queue; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.gavel_audit_queue (
    id bigint NOT NULL,
    entry text NOT NULL
);


--
-- Name: gavel_audit_queue_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.gavel_audit_queue ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.gavel_audit_queue_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: gavel_continuations; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.gavel_continuations (
    name bytea NOT NULL,
    record text NOT NULL
);


--
-- Name: gavel_grants; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.gavel_grants (
    name bytea NOT NULL,
    record text NOT NULL
);


--
-- Name: gavel_held_calls; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.gavel_held_calls (
    name bytea NOT NULL,
    record text NOT NULL
);


--
-- Name: gavel_listed; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.gavel_listed (
    name bytea NOT NULL,
    record text NOT NULL
);


--
-- Name: gavel_meta; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.gavel_meta (
    name bytea NOT NULL,
    record text NOT NULL
);


--
-- Name: gavel_records; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.gavel_records (
    kind text NOT NULL,
    name bytea NOT NULL,
    record text NOT NULL
);


--
-- Name: gavel_rules; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.gavel_rules (
    name bytea NOT NULL,
    record text NOT NULL
);


--
-- Name: gavel_running; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.gavel_running (
    name bytea NOT NULL,
    record text NOT NULL
);


--
-- Name: gavel_schema; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.gavel_schema (
    version integer NOT NULL
);


--
-- Name: gavel_totals; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.gavel_totals (
    name bytea NOT NULL,
    record text NOT NULL
);


--
-- Data for Name: gavel_actions; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.gavel_actions VALUES ('\x62617368', '{"calls":1,"seen":[1798554710,1798554710],"allowed":0,"asked":0,"denied":1,"undecided":0,"deciders":{},"failures":0,"users":{"rows":[0,131072,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0],"at_least":1,"at_most":1},"may_write":true,"arguments":{"keys":{"line":{"types":8,"present":1,"sizes":{"range":[24.0,24.0],"halvings":0,"buckets":[[131520,1]]},"numbers":{"range":null,"halvings":0,"buckets":[]},"distinct":{"rows":[0,18014398509481984,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0],"at_least":1,"at_most":1},"kinds":[[0,1]],"inner":{"keys":{},"other_keys":null,"items":null}}},"other_keys":null,"items":null},"paths":1,"arguments_cut":false,"history":[{"first":1798554710,"last":1798554710,"calls":1,"denied":1,"findings":{"secrets":1,"writes_outside":0,"private_addresses":0,"credentials":0,"destructive":0}}],"steps":{"calls":1,"unusual_calls":1,"ambiguous_calls":0,"programs":{"cat":1,"git status":1},"other_programs":0,"reads":[[97,1]],"writes":[],"fetches":[],"variables":0}}');
INSERT INTO public.gavel_actions VALUES ('\x6372656469742e6772616e74', '{"calls":1,"seen":[1798554710,1798554710],"allowed":1,"asked":0,"denied":0,"undecided":0,"deciders":{"18295317736814599710":1},"failures":0,"users":{"rows":[0,131072,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0],"at_least":1,"at_most":1},"may_write":true,"arguments":{"keys":{"amount":{"types":4,"present":1,"sizes":{"range":null,"halvings":0,"buckets":[]},"numbers":{"range":[0.3,0.3],"halvings":0,"buckets":[[130713,1]]},"distinct":{"rows":[1048576,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0],"at_least":1,"at_most":1},"inner":{"keys":{},"other_keys":null,"items":null}},"currency":{"types":8,"present":1,"sizes":{"range":[8.0,8.0],"halvings":0,"buckets":[[131328,1]]},"numbers":{"range":null,"halvings":0,"buckets":[]},"distinct":{"rows":[17592186044416,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0],"at_least":1,"at_most":1},"kinds":[[0,1]],"inner":{"keys":{},"other_keys":null,"items":null}}},"other_keys":null,"items":null},"paths":2,"arguments_cut":false,"history":[{"first":1798554710,"last":1798554710,"calls":1,"allowed":1}]}');
INSERT INTO public.gavel_actions VALUES ('\x66732e72656164', '{"calls":2,"seen":[1798554710,1798554710],"allowed":2,"asked":0,"denied":0,"undecided":0,"deciders":{"18295317736814599710":2},"failures":0,"users":{"rows":[0,131072,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0],"at_least":1,"at_most":2},"may_write":true,"arguments":{"keys":{"path":{"types":8,"present":2,"sizes":{"range":[16.0,16.0],"halvings":0,"buckets":[[131456,2]]},"numbers":{"range":null,"halvings":0,"buckets":[]},"distinct":{"rows":[562949953421313,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0],"at_least":1,"at_most":2},"kinds":[[33,1],[98,1]],"inner":{"keys":{},"other_keys":null,"items":null}},"url":{"types":8,"present":2,"sizes":{"range":[16.0,16.0],"halvings":0,"buckets":[[131456,2]]},"numbers":{"range":null,"halvings":0,"buckets":[]},"distinct":{"rows":[0,4194304,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0],"at_least":1,"at_most":2},"kinds":[[2304,2]],"inner":{"keys":{},"other_keys":null,"items":null}}},"other_keys":null,"items":null},"paths":2,"arguments_cut":false,"history":[{"first":1798554710,"last":1798554710,"calls":2,"allowed":2,"findings":{"secrets":1,"writes_outside":1,"private_addresses":2,"credentials":0,"destructive":0}}]}');
INSERT INTO public.gavel_actions VALUES ('\x6d61696c2e73656e64', '{"calls":1,"seen":[1798554710,1798554710],"allowed":0,"asked":1,"denied":0,"undecided":0,"deciders":{"12002209970317179079":1},"failures":0,"users":{"rows":[0,131072,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0],"at_least":1,"at_most":1},"may_write":true,"arguments":{"keys":{"to":{"types":8,"present":1,"sizes":{"range":[16.0,16.0],"halvings":0,"buckets":[[131456,1]]},"numbers":{"range":null,"halvings":0,"buckets":[]},"distinct":{"rows":[0,0,0,0,8192,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0],"at_least":1,"at_most":1},"kinds":[[4608,1]],"inner":{"keys":{},"other_keys":null,"items":null}}},"other_keys":null,"items":null},"paths":1,"arguments_cut":false,"history":[{"first":1798554710,"last":1798554710,"calls":1,"asked":1}]}');
INSERT INTO public.gavel_actions VALUES ('\x6f72646572732e64656c657465', '{"calls":1,"seen":[1798554710,1798554710],"allowed":0,"asked":0,"denied":1,"undecided":0,"deciders":{"9332575425521239741":1},"failures":0,"users":{"rows":[0,131072,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0],"at_least":1,"at_most":1},"may_write":true,"arguments":{"keys":{},"other_keys":null,"items":null},"paths":0,"arguments_cut":false,"history":[{"first":1798554710,"last":1798554710,"calls":1,"denied":1}]}');
INSERT INTO public.gavel_actions VALUES ('\x726566756e642e6973737565', '{"calls":3,"seen":[1798554710,1798554710],"allowed":0,"asked":3,"denied":0,"undecided":0,"deciders":{"9896220780748176777":3},"failures":0,"users":{"rows":[0,131072,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0],"at_least":1,"at_most":3},"may_write":true,"arguments":{"keys":{"amount":{"types":4,"present":1,"sizes":{"range":null,"halvings":0,"buckets":[]},"numbers":{"range":[10.5,10.5],"halvings":0,"buckets":[[131368,1]]},"distinct":{"rows":[0,4096,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0],"at_least":1,"at_most":1},"inner":{"keys":{},"other_keys":null,"items":null}},"note":{"types":32,"present":2,"sizes":{"range":[3.0,3.0],"halvings":0,"buckets":[[131136,2]]},"numbers":{"range":null,"halvings":0,"buckets":[]},"distinct":{"rows":[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0],"at_least":0,"at_most":0},"inner":{"keys":{},"other_keys":{"types":11,"present":2,"sizes":{"range":[16.0,16.0],"halvings":0,"buckets":[[131456,2]]},"numbers":{"range":null,"halvings":0,"buckets":[]},"distinct":{"rows":[68719476736,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0],"at_least":1,"at_most":2},"kinds":[[0,2]],"inner":{"keys":{},"other_keys":null,"items":null}},"items":null}},"numbers":{"types":16,"present":2,"sizes":{"range":[6.0,6.0],"halvings":0,"buckets":[[131264,2]]},"numbers":{"range":null,"halvings":0,"buckets":[]},"distinct":{"rows":[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0],"at_least":0,"at_most":0},"inner":{"keys":{},"other_keys":null,"items":{"types":4,"present":2,"sizes":{"range":null,"halvings":0,"buckets":[]},"numbers":{"range":[-3.0,1e+21],"halvings":0,"buckets":[[-131137,2],[127958,2],[130508,2],[131072,2],[139136,2],[139864,2]]},"distinct":{"rows":[70368744178192,34359738368,0,549755813888,4294967296,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0],"at_least":6,"at_most":12},"inner":{"keys":{},"other_keys":null,"items":null}}}},"order":{"types":4,"present":2,"sizes":{"range":null,"halvings":0,"buckets":[]},"numbers":{"range":[1.0,2.0],"halvings":0,"buckets":[[130944,1],[131072,1]]},"distinct":{"rows":[2251799813685248,32768,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0],"at_least":2,"at_most":2},"inner":{"keys":{},"other_keys":null,"items":null}}},"other_keys":null,"items":null},"paths":6,"arguments_cut":false,"history":[{"first":1798554710,"last":1798554710,"calls":3,"asked":3}]}');
INSERT INTO public.gavel_actions VALUES ('\x7265706f72742e6275696c64', '{"calls":1,"seen":[1798554710,1798554710],"allowed":1,"asked":0,"denied":0,"undecided":0,"deciders":{"18295317736814599710":1},"failures":0,"users":{"rows":[0,131072,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0],"at_least":1,"at_most":1},"may_write":true,"arguments":{"keys":{"year":{"types":4,"present":1,"sizes":{"range":null,"halvings":0,"buckets":[]},"numbers":{"range":[2025.0,2025.0],"halvings":0,"buckets":[[132349,1]]},"distinct":{"rows":[9007199254740992,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0],"at_least":1,"at_most":1},"inner":{"keys":{},"other_keys":null,"items":null}}},"other_keys":null,"items":null},"paths":1,"arguments_cut":false,"history":[{"first":1798554710,"last":1798554710,"calls":1,"allowed":1}]}');
INSERT INTO public.gavel_actions VALUES ('\x6275696c64', '{"calls":1,"seen":[1798554710,1798554710],"allowed":1,"asked":0,"denied":0,"undecided":0,"deciders":{"18295317736814599710":1},"failures":0,"users":{"rows":[0,131072,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0],"at_least":1,"at_most":1},"may_write":true,"arguments":{"keys":{},"other_keys":null,"items":null},"paths":0,"arguments_cut":false,"history":[{"first":1798554710,"last":1798554710,"calls":1,"allowed":1}]}');


--
-- Data for Name: gavel_approvals; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.gavel_approvals VALUES ('\x66306237376337613130616438646437343637373966376634666437396233372f3531366166393633393933353132643961393665613139396333646237633066', '{"id":"bcbd290cacd0cf95e339e9547d2f6444","key":"f0b77c7a10ad8dd746779f7f4fd79b37/516af963993512d9a96ea199c3db7c0f","call":"19e4976444ca82afe7406f1a9fbb47e7","action":"refund.issue","requester":{"user":"ana","tenant":"acme","agent":"helpdesk"},"channels":[{"name":"finance","users":[],"roles":["finance"],"approvers":2,"requester_may_answer":false}],"approvers":[{"user":"bo","tenant":"acme","roles":["finance"]}],"created":1767225720000,"expires":1767312120000,"asked":{"finance":1767225720000},"rejection":null,"binds_digits":true}');
INSERT INTO public.gavel_approvals VALUES ('\x66306237376337613130616438646437343637373966376634666437396233372f6564666162656165646131616535303130386661353334383438666539376338', '{"id":"c6a9d449859c0728faf74e85a5186406","key":"f0b77c7a10ad8dd746779f7f4fd79b37/edfabeaeda1ae50108fa534848fe97c8","call":"0dffeb3f8868e4e30cca55e62209aed1","action":"refund.issue","requester":{"user":"ana","tenant":"acme","agent":"helpdesk"},"channels":[{"name":"finance","users":[],"roles":["finance"],"approvers":2,"requester_may_answer":false}],"approvers":[],"created":1767225720000,"expires":1767312120000,"asked":{"finance":1767225720000},"rejection":"already refunded","binds_digits":true}');
INSERT INTO public.gavel_approvals VALUES ('\x66306237376337613130616438646437343637373966376634666437396233372f3534336265613563613066663330613463363432373235613436343465623739', '{"id":"39a9cf07de7944231e4fc8586fa5ddcc","key":"f0b77c7a10ad8dd746779f7f4fd79b37/543bea5ca0ff30a4c642725a4644eb79","call":"2d9bf7404a5f5f2e6ddd0cb79bb5230f","action":"refund.issue","requester":{"user":"ana","tenant":"acme","agent":"helpdesk"},"channels":[{"name":"finance","users":[],"roles":["finance"],"approvers":2,"requester_may_answer":false}],"approvers":[{"user":"bo","tenant":"acme","roles":["finance"]},{"user":"cy","tenant":"acme","roles":["finance"]}],"created":1767225780000,"expires":1767312180000,"asked":{"finance":1767225780000},"rejection":null,"binds_digits":true}');


--
-- Data for Name: gavel_audit; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.gavel_audit VALUES ('\x3030303030303030303030303030303030303033', '{"hash":"4c625f1c34508a3090f7ff632d4e3e21149398d7f1b31ae47eaf1e16309257e2","prev":"28f56c8eee98a26011b0996dfaec12d5604df85f225f7d9a39e8c03c1948cd50","seq":3,"time":"2026-12-29T14:31:50.504Z","event":"prune","through":"2:28f56c8eee98a26011b0996dfaec12d5604df85f225f7d9a39e8c03c1948cd50"}', '2026-12-29 14:31:50.504+00', NULL, NULL, NULL, NULL);
INSERT INTO public.gavel_audit VALUES ('\x3030303030303030303030303030303030303034', '{"hash":"7b6f37347a68f90360c63e45200625fd094042c25264124620cf472d29300d58","prev":"4c625f1c34508a3090f7ff632d4e3e21149398d7f1b31ae47eaf1e16309257e2","seq":4,"time":"2026-01-01T00:01:00.000Z","event":"decision","status":"cleared","call":"07d2237b86515100af73bee2c34b3015","action":"fs.read","user":"ana","tenant":"acme","agent":"helpdesk","policy":"9e40ca08e84aca928e0cc3eb494f168364c1ce0230ae510f5e828cc3de926a76","verdict":"allow","rule":{"file":"shop.policy","line":2,"text":"allow fs.read, report.build, build, credit.grant"},"digest":"370d5f618bc85f47eff9f2c91a588ce2","latency_us":1275}', '2026-01-01 00:01:00+00', 'ana', 'acme', 'fs.read', 'cleared');
INSERT INTO public.gavel_audit VALUES ('\x3030303030303030303030303030303030303035', '{"hash":"18e85a3e07157af037b7b6de86f611e7b5c751c966ac0c2f557e88215d634b82","prev":"7b6f37347a68f90360c63e45200625fd094042c25264124620cf472d29300d58","seq":5,"time":"2026-01-01T00:01:00.000Z","event":"decision","status":"denied","cause":"policy","call":"68fe95253c1d35c8a1f28798ffb8c585","action":"bash","user":"ana","tenant":"acme","agent":"helpdesk","policy":"9e40ca08e84aca928e0cc3eb494f168364c1ce0230ae510f5e828cc3de926a76","verdict":"deny","digest":"3836c69f384ac7be215046441e166af0","latency_us":645}', '2026-01-01 00:01:00+00', 'ana', 'acme', 'bash', 'denied');
INSERT INTO public.gavel_audit VALUES ('\x3030303030303030303030303030303030303036', '{"hash":"cb7575e5d82fa28a0b48980bf02d14f71b22312fdd6dfb190a8225bab2753f71","prev":"18e85a3e07157af037b7b6de86f611e7b5c751c966ac0c2f557e88215d634b82","seq":6,"time":"2026-01-01T00:01:00.000Z","event":"decision","status":"denied","cause":"policy","call":"5312b2d5c8aa3ef060b3f9b82d784f63","action":"orders.delete","user":"ana","tenant":"acme","agent":"helpdesk","policy":"9e40ca08e84aca928e0cc3eb494f168364c1ce0230ae510f5e828cc3de926a76","verdict":"deny","rule":{"file":"shop.policy","line":6,"text":"deny  orders.delete"},"digest":"f3b1ecefe804a8dcf07205045a301b19","latency_us":91}', '2026-01-01 00:01:00+00', 'ana', 'acme', 'orders.delete', 'denied');
INSERT INTO public.gavel_audit VALUES ('\x3030303030303030303030303030303030303037', '{"hash":"b12301b9b244bc4eca47c066644dec4ab42ba59e7b51286b3f1a0b8bc9be1b17","prev":"cb7575e5d82fa28a0b48980bf02d14f71b22312fdd6dfb190a8225bab2753f71","seq":7,"time":"2026-01-01T00:01:00.000Z","event":"decision","status":"cleared","call":"5b471c23c58e050a004dddc10cad9d3d","action":"credit.grant","user":"ana","tenant":"acme","agent":"helpdesk","policy":"9e40ca08e84aca928e0cc3eb494f168364c1ce0230ae510f5e828cc3de926a76","verdict":"allow","rule":{"file":"shop.policy","line":2,"text":"allow fs.read, report.build, build, credit.grant"},"digest":"1b67ab55f7d4d6bdec68ed9c8b6dd86b","latency_us":1245}', '2026-01-01 00:01:00+00', 'ana', 'acme', 'credit.grant', 'cleared');
INSERT INTO public.gavel_audit VALUES ('\x3030303030303030303030303030303030303038', '{"hash":"9f5d39b670404b5b87ac1ecc875a255053676f841fab1d25e7a963fc93240758","prev":"b12301b9b244bc4eca47c066644dec4ab42ba59e7b51286b3f1a0b8bc9be1b17","seq":8,"time":"2026-01-01T00:01:00.000Z","event":"outcome","status":"ok","call":"07d2237b86515100af73bee2c34b3015","action":"fs.read","user":"ana","tenant":"acme","agent":"helpdesk","latency_us":26}', '2026-01-01 00:01:00+00', 'ana', 'acme', 'fs.read', 'ok');
INSERT INTO public.gavel_audit VALUES ('\x3030303030303030303030303030303030303039', '{"hash":"571b4e739f73c2bc38471625d4a65b71c6eb1d0e05bf661462ef987ff6822219","prev":"9f5d39b670404b5b87ac1ecc875a255053676f841fab1d25e7a963fc93240758","seq":9,"time":"2026-01-01T00:02:00.000Z","event":"approval","status":"requested","call":"19e4976444ca82afe7406f1a9fbb47e7","action":"refund.issue","user":"ana","tenant":"acme","agent":"helpdesk","approval":"bcbd290cacd0cf95e339e9547d2f6444","latency_us":0}', '2026-01-01 00:02:00+00', 'ana', 'acme', 'refund.issue', 'requested');
INSERT INTO public.gavel_audit VALUES ('\x3030303030303030303030303030303030303130', '{"hash":"65cb95c533b9c8004d4507171468364fd42eb824732413788c487619f3ed402b","prev":"571b4e739f73c2bc38471625d4a65b71c6eb1d0e05bf661462ef987ff6822219","seq":10,"time":"2026-01-01T00:02:00.000Z","event":"decision","status":"pending","cause":"awaiting_approval","call":"19e4976444ca82afe7406f1a9fbb47e7","action":"refund.issue","user":"ana","tenant":"acme","agent":"helpdesk","tool":"shop.refund","policy":"9e40ca08e84aca928e0cc3eb494f168364c1ce0230ae510f5e828cc3de926a76","verdict":"ask","rule":{"file":"shop.policy","line":4,"text":"ask   refund.issue via finance"},"digest":"9ebd484802055c452ec06ff6bd50824f","approval":"bcbd290cacd0cf95e339e9547d2f6444","latency_us":1370}', '2026-01-01 00:02:00+00', 'ana', 'acme', 'refund.issue', 'pending');
INSERT INTO public.gavel_audit VALUES ('\x3030303030303030303030303030303030303131', '{"hash":"138a95d7cbd5feebc2d12424bbc8a9cf10efa57fe5e614dccbe1a476bbd8bc88","prev":"65cb95c533b9c8004d4507171468364fd42eb824732413788c487619f3ed402b","seq":11,"time":"2026-01-01T00:02:00.000Z","event":"approval","status":"answered","call":"19e4976444ca82afe7406f1a9fbb47e7","action":"refund.issue","user":"ana","tenant":"acme","agent":"helpdesk","approval":"bcbd290cacd0cf95e339e9547d2f6444","approver":"bo","latency_us":0}', '2026-01-01 00:02:00+00', 'ana', 'acme', 'refund.issue', 'answered');
INSERT INTO public.gavel_audit VALUES ('\x3030303030303030303030303030303030303132', '{"hash":"6076c4b87e2925b9e3023a8ab868b67fb5f933f8b9b6a792a7cffbbd126f998e","prev":"138a95d7cbd5feebc2d12424bbc8a9cf10efa57fe5e614dccbe1a476bbd8bc88","seq":12,"time":"2026-01-01T00:01:00.000Z","event":"outcome","status":"ok","call":"5b471c23c58e050a004dddc10cad9d3d","action":"credit.grant","user":"ana","tenant":"acme","agent":"helpdesk","latency_us":23}', '2026-01-01 00:01:00+00', 'ana', 'acme', 'credit.grant', 'ok');
INSERT INTO public.gavel_audit VALUES ('\x3030303030303030303030303030303030303133', '{"hash":"a02bccefa57f7229f1b443187581791a9cc31ee5a789456ebb8079e52c57e56f","prev":"6076c4b87e2925b9e3023a8ab868b67fb5f933f8b9b6a792a7cffbbd126f998e","seq":13,"time":"2026-01-01T00:02:00.000Z","event":"approval","status":"requested","call":"0dffeb3f8868e4e30cca55e62209aed1","action":"refund.issue","user":"ana","tenant":"acme","agent":"helpdesk","approval":"c6a9d449859c0728faf74e85a5186406","latency_us":0}', '2026-01-01 00:02:00+00', 'ana', 'acme', 'refund.issue', 'requested');
INSERT INTO public.gavel_audit VALUES ('\x3030303030303030303030303030303030303134', '{"hash":"3a52885e2bfa7d7984f5fa334e819caf0ce2077bd29ba5e8bac7f056492b493a","prev":"a02bccefa57f7229f1b443187581791a9cc31ee5a789456ebb8079e52c57e56f","seq":14,"time":"2026-01-01T00:02:00.000Z","event":"decision","status":"pending","cause":"awaiting_approval","call":"0dffeb3f8868e4e30cca55e62209aed1","action":"refund.issue","user":"ana","tenant":"acme","agent":"helpdesk","tool":"shop.refund","policy":"9e40ca08e84aca928e0cc3eb494f168364c1ce0230ae510f5e828cc3de926a76","verdict":"ask","rule":{"file":"shop.policy","line":4,"text":"ask   refund.issue via finance"},"digest":"4d7356960611bc7abe800e35af23f5cf","approval":"c6a9d449859c0728faf74e85a5186406","latency_us":1678}', '2026-01-01 00:02:00+00', 'ana', 'acme', 'refund.issue', 'pending');
INSERT INTO public.gavel_audit VALUES ('\x3030303030303030303030303030303030303135', '{"hash":"a291019c4b8ab6db157e41f0ead7f59366f55298b12dcf836234e84b0bde36d2","prev":"3a52885e2bfa7d7984f5fa334e819caf0ce2077bd29ba5e8bac7f056492b493a","seq":15,"time":"2026-01-01T00:02:00.000Z","event":"approval","status":"rejected","call":"0dffeb3f8868e4e30cca55e62209aed1","action":"refund.issue","user":"ana","tenant":"acme","agent":"helpdesk","approval":"c6a9d449859c0728faf74e85a5186406","approver":"bo","latency_us":0}', '2026-01-01 00:02:00+00', 'ana', 'acme', 'refund.issue', 'rejected');
INSERT INTO public.gavel_audit VALUES ('\x3030303030303030303030303030303030303136', '{"hash":"ed8e73de1464c5c7b5a9070993cd3cf8a3860f272162c4fbb30a0b64ceba7027","prev":"a291019c4b8ab6db157e41f0ead7f59366f55298b12dcf836234e84b0bde36d2","seq":16,"time":"2026-01-01T00:03:00.000Z","event":"approval","status":"requested","call":"2d9bf7404a5f5f2e6ddd0cb79bb5230f","action":"refund.issue","user":"ana","tenant":"acme","agent":"helpdesk","approval":"39a9cf07de7944231e4fc8586fa5ddcc","latency_us":0}', '2026-01-01 00:03:00+00', 'ana', 'acme', 'refund.issue', 'requested');
INSERT INTO public.gavel_audit VALUES ('\x3030303030303030303030303030303030303137', '{"hash":"b3844431759fb31971c2735798b1ce451c42a73958443f958ac124580da3c197","prev":"ed8e73de1464c5c7b5a9070993cd3cf8a3860f272162c4fbb30a0b64ceba7027","seq":17,"time":"2026-01-01T00:03:00.000Z","event":"decision","status":"pending","cause":"awaiting_approval","call":"2d9bf7404a5f5f2e6ddd0cb79bb5230f","action":"refund.issue","user":"ana","tenant":"acme","agent":"helpdesk","policy":"9e40ca08e84aca928e0cc3eb494f168364c1ce0230ae510f5e828cc3de926a76","verdict":"ask","rule":{"file":"shop.policy","line":4,"text":"ask   refund.issue via finance"},"digest":"adaa0094fe90afa15646c6229f034097","approval":"39a9cf07de7944231e4fc8586fa5ddcc","latency_us":1429}', '2026-01-01 00:03:00+00', 'ana', 'acme', 'refund.issue', 'pending');
INSERT INTO public.gavel_audit VALUES ('\x3030303030303030303030303030303030303138', '{"hash":"86461d9a0a595e0300d816146bd1583bcac543303b15bbdc578aa52e570f8c13","prev":"b3844431759fb31971c2735798b1ce451c42a73958443f958ac124580da3c197","seq":18,"time":"2026-01-01T00:03:00.000Z","event":"approval","status":"answered","call":"2d9bf7404a5f5f2e6ddd0cb79bb5230f","action":"refund.issue","user":"ana","tenant":"acme","agent":"helpdesk","approval":"39a9cf07de7944231e4fc8586fa5ddcc","approver":"bo","latency_us":0}', '2026-01-01 00:03:00+00', 'ana', 'acme', 'refund.issue', 'answered');
INSERT INTO public.gavel_audit VALUES ('\x3030303030303030303030303030303030303139', '{"hash":"a48990ca486ca53a06e7a20622068f3d4ce902382de0bed1e549f166614813cc","prev":"86461d9a0a595e0300d816146bd1583bcac543303b15bbdc578aa52e570f8c13","seq":19,"time":"2026-01-01T00:03:00.000Z","event":"approval","status":"approved","call":"2d9bf7404a5f5f2e6ddd0cb79bb5230f","action":"refund.issue","user":"ana","tenant":"acme","agent":"helpdesk","approval":"39a9cf07de7944231e4fc8586fa5ddcc","approver":"cy","latency_us":0}', '2026-01-01 00:03:00+00', 'ana', 'acme', 'refund.issue', 'approved');
INSERT INTO public.gavel_audit VALUES ('\x3030303030303030303030303030303030303230', '{"hash":"5c9a0b087b37607d54dca31d0b53daeee6e4e4fd4f465249a6069224afe3dc95","prev":"a48990ca486ca53a06e7a20622068f3d4ce902382de0bed1e549f166614813cc","seq":20,"time":"2026-01-01T00:03:00.000Z","event":"approval","status":"requested","call":"35298daa5e67d318688eb6f2192dc7b2","action":"mail.send","user":"ana","tenant":"acme","agent":"helpdesk","approval":"4d02621332bad95454696427ebc4ec9d","latency_us":0}', '2026-01-01 00:03:00+00', 'ana', 'acme', 'mail.send', 'requested');
INSERT INTO public.gavel_audit VALUES ('\x3030303030303030303030303030303030303231', '{"hash":"597baffabd14022d8a940645345f7770209f3c1a73e295df4fad5e59253d5188","prev":"5c9a0b087b37607d54dca31d0b53daeee6e4e4fd4f465249a6069224afe3dc95","seq":21,"time":"2026-01-01T00:03:00.000Z","event":"decision","status":"pending","cause":"awaiting_approval","call":"35298daa5e67d318688eb6f2192dc7b2","action":"mail.send","user":"ana","tenant":"acme","agent":"helpdesk","policy":"9e40ca08e84aca928e0cc3eb494f168364c1ce0230ae510f5e828cc3de926a76","verdict":"ask","rule":{"file":"shop.policy","line":5,"text":"ask   mail.send"},"digest":"a544388735cf141d53b0e97782d2fb34","approval":"4d02621332bad95454696427ebc4ec9d","latency_us":1510}', '2026-01-01 00:03:00+00', 'ana', 'acme', 'mail.send', 'pending');
INSERT INTO public.gavel_audit VALUES ('\x3030303030303030303030303030303030303232', '{"hash":"b1398498cd0a0d396824688793ac204859e5b0e4415e007ac80cd1196a4a6baa","prev":"597baffabd14022d8a940645345f7770209f3c1a73e295df4fad5e59253d5188","seq":22,"time":"2026-01-01T00:03:00.000Z","event":"approval","status":"approved","call":"35298daa5e67d318688eb6f2192dc7b2","action":"mail.send","user":"ana","tenant":"acme","agent":"helpdesk","approval":"4d02621332bad95454696427ebc4ec9d","approver":"bo","latency_us":0}', '2026-01-01 00:03:00+00', 'ana', 'acme', 'mail.send', 'approved');
INSERT INTO public.gavel_audit VALUES ('\x3030303030303030303030303030303030303233', '{"hash":"5adb760f9ec8065b99697270320ba17e95004aecf7e8ee395ee80fbe71e6f67b","prev":"b1398498cd0a0d396824688793ac204859e5b0e4415e007ac80cd1196a4a6baa","seq":23,"time":"2026-01-01T00:03:00.000Z","event":"grant","status":"granted","call":"35298daa5e67d318688eb6f2192dc7b2","action":"mail.send","user":"ana","tenant":"acme","agent":"helpdesk","grant":"4d02621332bad95454696427ebc4ec9d","approver":"bo","latency_us":0}', '2026-01-01 00:03:00+00', 'ana', 'acme', 'mail.send', 'granted');
INSERT INTO public.gavel_audit VALUES ('\x3030303030303030303030303030303030303234', '{"hash":"0513f5eab2c0ed9e5d4a4e45abb4eae73517b91232cd738abb738e4f0180fea1","prev":"5adb760f9ec8065b99697270320ba17e95004aecf7e8ee395ee80fbe71e6f67b","seq":24,"time":"2026-01-01T00:03:00.000Z","event":"decision","status":"cleared","call":"35298daa5e67d318688eb6f2192dc7b2","action":"mail.send","user":"ana","tenant":"acme","agent":"helpdesk","policy":"9e40ca08e84aca928e0cc3eb494f168364c1ce0230ae510f5e828cc3de926a76","verdict":"ask","rule":{"file":"shop.policy","line":5,"text":"ask   mail.send"},"digest":"a544388735cf141d53b0e97782d2fb34","approval":"4d02621332bad95454696427ebc4ec9d","latency_us":1832}', '2026-01-01 00:03:00+00', 'ana', 'acme', 'mail.send', 'cleared');
INSERT INTO public.gavel_audit VALUES ('\x3030303030303030303030303030303030303235', '{"hash":"71a4c8724abc29012eaa7221305f35df11e8d2bf007d8a75bc98ed5ae2c532da","prev":"0513f5eab2c0ed9e5d4a4e45abb4eae73517b91232cd738abb738e4f0180fea1","seq":25,"time":"2026-01-01T00:03:00.000Z","event":"decision","status":"cleared","call":"56a7900e44975f79d96373c9eaff1823","action":"report.build","user":"ana","tenant":"acme","agent":"helpdesk","policy":"9e40ca08e84aca928e0cc3eb494f168364c1ce0230ae510f5e828cc3de926a76","verdict":"allow","rule":{"file":"shop.policy","line":2,"text":"allow fs.read, report.build, build, credit.grant"},"digest":"d8cd6b2947c4866aceaa763bc253eac5","latency_us":920}', '2026-01-01 00:03:00+00', 'ana', 'acme', 'report.build', 'cleared');
INSERT INTO public.gavel_audit VALUES ('\x3030303030303030303030303030303030303236', '{"hash":"45d3845b997e856ae63bdec87501c08e346922da5cedcde6b45da1f3f94a5755","prev":"71a4c8724abc29012eaa7221305f35df11e8d2bf007d8a75bc98ed5ae2c532da","seq":26,"time":"2026-01-01T00:03:00.000Z","event":"outcome","status":"input_required","call":"56a7900e44975f79d96373c9eaff1823","action":"report.build","user":"ana","tenant":"acme","agent":"helpdesk","latency_us":661}', '2026-01-01 00:03:00+00', 'ana', 'acme', 'report.build', 'input_required');
INSERT INTO public.gavel_audit VALUES ('\x3030303030303030303030303030303030303237', '{"hash":"b9c3a4ddfdd8d85cd5a58c986b854dad4702d2a5fce880b6d8968a4d1183084e","prev":"45d3845b997e856ae63bdec87501c08e346922da5cedcde6b45da1f3f94a5755","seq":27,"time":"2026-01-01T00:03:00.000Z","event":"outcome","status":"ok","call":"35298daa5e67d318688eb6f2192dc7b2","action":"mail.send","user":"ana","tenant":"acme","agent":"helpdesk","latency_us":26}', '2026-01-01 00:03:00+00', 'ana', 'acme', 'mail.send', 'ok');
INSERT INTO public.gavel_audit VALUES ('\x3030303030303030303030303030303030303238', '{"hash":"5a8769720a05bc6f353a513b303601f3bbd5ca54ccdd503deee317477a71aff1","prev":"b9c3a4ddfdd8d85cd5a58c986b854dad4702d2a5fce880b6d8968a4d1183084e","seq":28,"time":"2026-01-01T00:03:00.000Z","event":"decision","status":"cleared","call":"9d8feb6fde97c73ba02d6323e8ef8462","action":"build","user":"ana","tenant":"acme","agent":"helpdesk","policy":"9e40ca08e84aca928e0cc3eb494f168364c1ce0230ae510f5e828cc3de926a76","verdict":"allow","rule":{"file":"shop.policy","line":2,"text":"allow fs.read, report.build, build, credit.grant"},"digest":"10eba5f4b9d7961ad53f5ff78e8e56ee","latency_us":1165}', '2026-01-01 00:03:00+00', 'ana', 'acme', 'build', 'cleared');


--
-- Data for Name: gavel_audit_queue; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: gavel_continuations; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.gavel_continuations VALUES ('\x3165623135323966316664616130626261646564386236316533323030633335', '{"issued_for":"f0b77c7a10ad8dd746779f7f4fd79b37/7ebe7e5998e04200cacc81c6cff26ca5","expires":1767226680000,"clearance":{"call":"56a7900e44975f79d96373c9eaff1823","channels":[]}}');


--
-- Data for Name: gavel_grants; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.gavel_grants VALUES ('\x66306237376337613130616438646437343637373966376634666437396233372f3936363165656136316130303631376539396430336131386635613763636434', '{"id":"4d02621332bad95454696427ebc4ec9d","key":"f0b77c7a10ad8dd746779f7f4fd79b37/9661eea61a00617e99d03a18f5a7ccd4","earlier_ids":[],"call":"35298daa5e67d318688eb6f2192dc7b2","action":"mail.send","requester":{"user":"ana","tenant":"acme","agent":"helpdesk"},"channels":[{"name":"default","users":[],"roles":[],"approvers":1,"requester_may_answer":true,"max_grant":{"secs":28800,"nanos":0}}],"votes":[{"user":"bo","tenant":"acme","roles":["finance"],"source":"staff","lasting":{"secs":3600,"nanos":0}}],"created":1767225780000,"coverage":{"words":"this caller''s calls of `mail.send` that need approval only for the rule `ask   mail.send`","rules":[["ask   mail.send","703db8a08084ad0b7cac14d87c194352844f2011d458be9c8eeb310b62e0517e"]]},"origin":"shop.policy"}');


--
-- Data for Name: gavel_held_calls; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.gavel_held_calls VALUES ('\x6263626432393063616364306366393565333339653935343764326636343434', '{"key":"f0b77c7a10ad8dd746779f7f4fd79b37/516af963993512d9a96ea199c3db7c0f","tool":"shop.refund","args":{"note":{"coupon":null,"text":"Zo\u00eb said \"no\"\n","urgent":true},"numbers":[-3,0.1,2.0,1e+21,1e-7,18446744073709551615],"order":1},"resource":"order/1","scope":null,"hints":{"read_only":null,"destructive":false,"idempotent":null,"open_world":null},"must_be_repeated":false,"rule":"ask   refund.issue via finance","reason":null,"origin":"shop.policy","caller":{"user":"ana","tenant":"acme","agent":"helpdesk","roles":null,"cwd":"/srv/shop","home":"/srv","claims":{"iss":"https://id.example","sub":"u-1"},"context":null}}');
INSERT INTO public.gavel_held_calls VALUES ('\x3339613963663037646537393434323331653466633835383666613564646363', '{"key":"f0b77c7a10ad8dd746779f7f4fd79b37/543bea5ca0ff30a4c642725a4644eb79","tool":null,"args":{"amount":10.5},"digits":"10.50 ","resource":null,"scope":null,"hints":null,"must_be_repeated":true,"rule":"ask   refund.issue via finance","reason":null,"origin":"shop.policy","caller":{"user":"ana","tenant":"acme","agent":"helpdesk","roles":null,"cwd":"/srv/shop","home":"/srv","claims":{"iss":"https://id.example","sub":"u-1"},"context":null}}');


--
-- Data for Name: gavel_listed; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.gavel_listed VALUES ('\x6f72646572732e61726368697665', '{"may_write":true}');


--
-- Data for Name: gavel_meta; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.gavel_meta VALUES ('\x68617368206b6579', '[4209292086679892296,17496147781440762256]');
INSERT INTO public.gavel_meta VALUES ('\x736563726574', '[104,103,146,56,77,199,201,252,229,63,167,46,151,194,108,253,133,240,189,180,217,255,191,146,101,129,234,69,197,50,55,141]');
INSERT INTO public.gavel_meta VALUES ('\x61756469745f616e63686f72', '"2:28f56c8eee98a26011b0996dfaec12d5604df85f225f7d9a39e8c03c1948cd50"');
INSERT INTO public.gavel_meta VALUES ('\x636f6e746163742f636f646578', '1798554710524');
INSERT INTO public.gavel_meta VALUES ('\x61756469745f68656164', '"28:5a8769720a05bc6f353a513b303601f3bbd5ca54ccdd503deee317477a71aff1"');
INSERT INTO public.gavel_meta VALUES ('\x696e76656e746f7279', '{"calls":11,"observed_calls":0,"calls_without_policy":0,"policy_given":true,"cut_calls":0,"cut_listings":0,"cut_decisions":0,"cut_rules":0,"usage":{"actions":8,"listed":1,"paths":13,"rules":6},"resets":0}');
INSERT INTO public.gavel_meta VALUES ('\x736861646f7773', '[{"shadow":"next.policy","beside":"shop.policy","hashes":["9e40ca08e84aca928e0cc3eb494f168364c1ce0230ae510f5e828cc3de926a76","7944b06804c26365640f3f564579183fe9ba5950d4b195aeb1f0aaa5b64b67a6"],"last":1798554710,"calls":11,"missed":0,"fault":null,"cut":0,"differences":{"[\"bash\",[{\"channels\":[],\"rule\":null,\"verdict\":\"deny\"},{\"channels\":[],\"rule\":[\"next.policy\",1,\"default allow\"],\"verdict\":\"allow\"}]]":{"action":"bash","widens":true,"sides":[{"verdict":"deny","channels":[],"rule":null},{"verdict":"allow","channels":[],"rule":["next.policy",1,"default allow"]}],"calls":1,"last":1798554710},"[\"fs.read\",[{\"channels\":[],\"rule\":[\"shop.policy\",2,\"allow fs.read, report.build, build, credit.grant\"],\"verdict\":\"allow\"},{\"channels\":[],\"rule\":[\"next.policy\",2,\"deny fs.read\"],\"verdict\":\"deny\"}]]":{"action":"fs.read","widens":false,"sides":[{"verdict":"allow","channels":[],"rule":["shop.policy",2,"allow fs.read, report.build, build, credit.grant"]},{"verdict":"deny","channels":[],"rule":["next.policy",2,"deny fs.read"]}],"calls":2,"last":1798554710},"[\"mail.send\",[{\"channels\":[\"default\"],\"rule\":[\"shop.policy\",5,\"ask   mail.send\"],\"verdict\":\"ask\"},{\"channels\":[],\"rule\":[\"next.policy\",1,\"default allow\"],\"verdict\":\"allow\"}]]":{"action":"mail.send","widens":true,"sides":[{"verdict":"ask","channels":["default"],"rule":["shop.policy",5,"ask   mail.send"]},{"verdict":"allow","channels":[],"rule":["next.policy",1,"default allow"]}],"calls":1,"last":1798554710},"[\"orders.delete\",[{\"channels\":[],\"rule\":[\"shop.policy\",6,\"deny  orders.delete\"],\"verdict\":\"deny\"},{\"channels\":[],\"rule\":[\"next.policy\",1,\"default allow\"],\"verdict\":\"allow\"}]]":{"action":"orders.delete","widens":true,"sides":[{"verdict":"deny","channels":[],"rule":["shop.policy",6,"deny  orders.delete"]},{"verdict":"allow","channels":[],"rule":["next.policy",1,"default allow"]}],"calls":1,"last":1798554710},"[\"refund.issue\",[{\"channels\":[\"finance\"],\"rule\":[\"shop.policy\",4,\"ask   refund.issue via finance\"],\"verdict\":\"ask\"},{\"channels\":[],\"rule\":[\"next.policy\",1,\"default allow\"],\"verdict\":\"allow\"}]]":{"action":"refund.issue","widens":true,"sides":[{"verdict":"ask","channels":["finance"],"rule":["shop.policy",4,"ask   refund.issue via finance"]},{"verdict":"allow","channels":[],"rule":["next.policy",1,"default allow"]}],"calls":3,"last":1798554710}}}]');


--
-- Data for Name: gavel_records; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: gavel_rules; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.gavel_rules VALUES ('\x73686f702e706f6c696379', '{"statements":{"5395685896935492490":{"line":3,"text":"allow shell.run where runs [cat, \"git status\"]","is_rule":true,"fired":false},"9332575425521239741":{"line":6,"text":"deny  orders.delete","is_rule":true,"fired":true},"9896220780748176777":{"line":4,"text":"ask   refund.issue via finance","is_rule":true,"fired":true},"10042858832795059139":{"line":7,"text":"limit credit.grant to 0.6 of args.amount per week by tenant","is_rule":false,"fired":false},"12002209970317179079":{"line":5,"text":"ask   mail.send","is_rule":true,"fired":true},"18295317736814599710":{"line":2,"text":"allow fs.read, report.build, build, credit.grant","is_rule":true,"fired":true}}}');


--
-- Data for Name: gavel_running; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.gavel_running VALUES ('\x65343132646435353435366630393766666664383166343737386165646134643364323063633531646661623066353031363333626362316464643761313364', '{"instance":"","subject":{"call":"9d8feb6fde97c73ba02d6323e8ef8462","action":"build","user":"ana","tenant":"acme","agent":"helpdesk"},"hosted_since":1767225780000}');


--
-- Data for Name: gavel_schema; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.gavel_schema VALUES (2);


--
-- Data for Name: gavel_totals; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.gavel_totals VALUES ('\x38396638396662303039636666663437313633366139336438393461636431613133653862616362353265376632633235316538343066366532373039366138', '{"amounts":[[1767830460000,"0.3"]],"label":{"limits":[["limit credit.grant to 0.6 of args.amount per week by tenant","0.6"]],"user":"ana","tenant":"acme"}}');
INSERT INTO public.gavel_totals VALUES ('\x7e303030303031396239616538313636302f38396638396662303039636666663437313633366139336438393461636431613133653862616362353265376632633235316538343066366532373039366138', '{"at":1767830460000,"total":"89f89fb009cfff471636a93d894acd1a13e8bacb52e7f2c251e840f6e27096a8"}');
INSERT INTO public.gavel_totals VALUES ('\x64333137356466613864626537373138323665663431623061393331373962636662346563366233303535393433306436353234376366623366663465386561', '{"amounts":[[1767229260000,"1"]],"label":{"limits":[["2 requests per 1h","2"]],"user":null,"tenant":null}}');
INSERT INTO public.gavel_totals VALUES ('\x7e303030303031396237373132383065302f64333137356466613864626537373138323665663431623061393331373962636662346563366233303535393433306436353234376366623366663465386561', '{"at":1767229260000,"total":"d3175dfa8dbe771826ef41b0a93179bcfb4ec6b30559430d65247cfb3ff4e8ea"}');


--
-- Name: gavel_audit_queue_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.gavel_audit_queue_id_seq', 27, true);


--
-- Name: gavel_actions gavel_actions_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.gavel_actions
    ADD CONSTRAINT gavel_actions_pkey PRIMARY KEY (name);


--
-- Name: gavel_approvals gavel_approvals_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.gavel_approvals
    ADD CONSTRAINT gavel_approvals_pkey PRIMARY KEY (name);


--
-- Name: gavel_audit gavel_audit_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.gavel_audit
    ADD CONSTRAINT gavel_audit_pkey PRIMARY KEY (name);


--
-- Name: gavel_audit_queue gavel_audit_queue_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.gavel_audit_queue
    ADD CONSTRAINT gavel_audit_queue_pkey PRIMARY KEY (id);


--
-- Name: gavel_continuations gavel_continuations_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.gavel_continuations
    ADD CONSTRAINT gavel_continuations_pkey PRIMARY KEY (name);


--
-- Name: gavel_grants gavel_grants_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.gavel_grants
    ADD CONSTRAINT gavel_grants_pkey PRIMARY KEY (name);


--
-- Name: gavel_held_calls gavel_held_calls_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.gavel_held_calls
    ADD CONSTRAINT gavel_held_calls_pkey PRIMARY KEY (name);


--
-- Name: gavel_listed gavel_listed_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.gavel_listed
    ADD CONSTRAINT gavel_listed_pkey PRIMARY KEY (name);


--
-- Name: gavel_meta gavel_meta_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.gavel_meta
    ADD CONSTRAINT gavel_meta_pkey PRIMARY KEY (name);


--
-- Name: gavel_records gavel_records_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.gavel_records
    ADD CONSTRAINT gavel_records_pkey PRIMARY KEY (kind, name);


--
-- Name: gavel_rules gavel_rules_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.gavel_rules
    ADD CONSTRAINT gavel_rules_pkey PRIMARY KEY (name);


--
-- Name: gavel_running gavel_running_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.gavel_running
    ADD CONSTRAINT gavel_running_pkey PRIMARY KEY (name);


--
-- Name: gavel_totals gavel_totals_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.gavel_totals
    ADD CONSTRAINT gavel_totals_pkey PRIMARY KEY (name);


--
-- Name: gavel_audit_action_logged_at_name_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX gavel_audit_action_logged_at_name_idx ON public.gavel_audit USING btree (action, logged_at, name);


--
-- Name: gavel_audit_logged_at_name_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX gavel_audit_logged_at_name_idx ON public.gavel_audit USING btree (logged_at, name);


--
-- Name: gavel_audit_status_logged_at_name_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX gavel_audit_status_logged_at_name_idx ON public.gavel_audit USING btree (status, logged_at, name);


--
-- Name: gavel_audit_tenant_logged_at_name_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX gavel_audit_tenant_logged_at_name_idx ON public.gavel_audit USING btree (tenant, logged_at, name);


--
-- Name: gavel_audit_user_name_logged_at_name_idx; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX gavel_audit_user_name_logged_at_name_idx ON public.gavel_audit USING btree (user_name, logged_at, name);


--
-- PostgreSQL database dump complete
--

\unrestrict uaRRx0BwCcpEPthZmbrsyK2BATGV6u6hm4YEVAMCl38IXSoD7vFgSDJRBF3Epv3

