create or replace function kernel.first_ask_behind(turn bigint)
returns uuid
language sql stable security definer set search_path = ''
as $$ select b.ask_id from kernel.asks_behind(array[turn]) b order by b.created_at, b.ask_id limit 1 $$;

comment on function kernel.first_ask_behind is 'The oldest ask that holds a turn up.';

grant execute on function kernel.first_ask_behind to public;
