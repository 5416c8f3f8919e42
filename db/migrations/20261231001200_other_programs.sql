-- migrate:up

-- A token with a lease expires that long after it was made or last renewed.
alter table kernel.token add column lease interval constraint a_lease_lasts check (lease > interval '0');

alter type kj.incoming_block add attribute same_as text;
comment on type kj.incoming_block is
  'What kj.import_blocks takes. `parent` is another block''s key. A summary stands in for the blocks up to the key '
  '`covers`, except those in `keeps`. A block is already there if its key is, or the key `same_as`.';

-- migrate:down
alter type kj.incoming_block drop attribute same_as cascade;
alter table kernel.token drop column lease cascade;
