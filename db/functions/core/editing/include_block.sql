create or replace function kj.include_block(context text, block bigint)
returns kj.revised
language sql security definer set search_path = ''
as $$ select * from kernel.set_excluded(context, block, false) $$;

comment on function kj.include_block is 'Undo an exclusion.';
