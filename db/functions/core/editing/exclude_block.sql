create or replace function kj.exclude_block(context text, block bigint)
returns kj.revised
language sql security definer set search_path = ''
as $$ select * from kernel.set_excluded(context, block, true) $$;

comment on function kj.exclude_block is 'Keep a block out of conversations and summaries. It stays in the context.';
