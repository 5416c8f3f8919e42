create or replace function kernel.drop_passages(block bigint, body bigint)
returns void
language sql
as $$ select from kernel.drop_passages_of(array[block], array[body]) $$;

comment on function kernel.drop_passages is 'kernel.drop_passages_of, for one text of one block.';
