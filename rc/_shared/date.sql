-- A notification, not an instruction: a new date must not invalidate the cached prefix.
select kj.post_fact('.', 'date', to_char(now(), '"Today is" FMDay, YYYY-MM-DD"."'));
