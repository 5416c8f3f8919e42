-- migrate:up

-- Some of the blocks that a search is confined to, whose ids lie close together. None was written after `newest`.
create type kernel.sieve_part as (blocks bigint[], newest timestamptz);
-- The same blocks as `blocks`, with the newest part first.
alter type kernel.sieve add attribute parts kernel.sieve_part[];

-- migrate:down
alter type kernel.sieve drop attribute parts;
drop type kernel.sieve_part cascade;
